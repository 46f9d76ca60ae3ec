//! Wasmtime, and the configurations from which each row takes the fastest.

use std::fs;
use std::time::Duration;

use anyhow::{Context, Result};
use wasmtime::{
    Config, Enabled, Engine, Extern, InstancePre, Linker, Memory, Module, ModuleExport,
    PoolingAllocationConfig, Store, TypedFunc,
};

use crate::runtime::{Parameters, Return, Snapshot, guest_path};

/// How Wasmtime gets an instance's memory, and makes it clean again.
#[derive(Clone, Copy)]
pub enum Allocator {
    /// A pool that copies the image back over the whole memory.
    Copy,
    /// A pool that asks the kernel for the dirty pages, and copies those back.
    Scan,
    /// A pool that discards the pages.
    Discard,
    /// The same, for many instances at a time.
    Batch,
    /// No pool: a new mapping each time.
    Map,
}

/// Enough for the row with the most snapshots to give each a warm slot. Wasmtime divides a pool
/// among the cores, so that row must be pinned to one.
const SLOTS: u32 = 1100;
/// More than any guest's memory.
const EVERYTHING: usize = 64 << 20;
/// Wasmtime clears a table of one page without asking the kernel about it.
const TABLE_SIZE: usize = 4096;

impl Allocator {
    pub const ALL: [Self; 5] = [
        Self::Copy,
        Self::Scan,
        Self::Discard,
        Self::Batch,
        Self::Map,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Copy => "copy",
            Self::Scan => "scan",
            Self::Discard => "discard",
            Self::Batch => "batch",
            Self::Map => "map",
        }
    }

    pub fn is_available(self) -> bool {
        !matches!(self, Self::Scan) || PoolingAllocationConfig::is_pagemap_scan_available()
    }

    pub fn engine(self, epochs: bool) -> Result<Engine> {
        let mut config = Config::new();
        config.epoch_interruption(epochs);
        let mut pool = PoolingAllocationConfig::new();
        pool.total_core_instances(SLOTS)
            .total_memories(SLOTS)
            .total_tables(SLOTS)
            .max_unused_warm_slots(SLOTS)
            .table_elements(TABLE_SIZE / size_of::<usize>())
            .table_keep_resident(TABLE_SIZE);
        let pool = match self {
            Self::Copy => pool.linear_memory_keep_resident(EVERYTHING),
            Self::Scan => pool
                .linear_memory_keep_resident(EVERYTHING)
                .pagemap_scan(Enabled::Yes),
            Self::Discard => &mut pool,
            Self::Batch => pool.decommit_batch_size(32),
            Self::Map => return Ok(Engine::new(&config)?),
        };
        Ok(Engine::new(config.allocation_strategy(pool.clone()))?)
    }
}

pub struct Wasmtime {
    linked: InstancePre<()>,
    memory: ModuleExport,
}

pub struct Instance {
    store: Store<()>,
    instance: wasmtime::Instance,
}

impl Instance {
    #[inline]
    fn get(&mut self, export: &ModuleExport) -> Option<Extern> {
        self.instance.get_module_export(&mut self.store, export)
    }

    fn memory(&mut self, export: &ModuleExport) -> Result<Memory> {
        let memory = self.get(export).and_then(Extern::into_memory);
        memory.context("the export is not a memory")
    }
}

fn find_export(module: &Module, name: &str) -> Result<ModuleExport> {
    let export = module.get_export_index(name);
    export.with_context(|| format!("the guest does not export {name}"))
}

impl Snapshot for Wasmtime {
    type Engine = Engine;
    type Instance = Instance;
    type Export<P: Parameters, R: Return> = ModuleExport;
    type Function<P: Parameters, R: Return> = TypedFunc<P, R>;

    fn load(engine: &Engine, guest: &str) -> Result<Self> {
        let epochs = engine.get_epoch_interruption();
        let path = guest_path(guest, if epochs { "epochs.cwasm" } else { "cwasm" })?;
        let code = fs::read(&path).with_context(|| path.display().to_string())?;
        // SAFETY: `precompile` made the file, with the same Wasmtime.
        let module = unsafe { Module::deserialize(engine, code) }?;
        module.initialize_copy_on_write_image()?;
        let mut linker = Linker::new(engine);
        linker.func_wrap("host", "host_add", |a: u32, b: u32| a + b)?;
        linker.define_unknown_imports_as_traps(&module)?;
        Ok(Self {
            linked: linker.instantiate_pre(&module)?,
            memory: find_export(&module, "memory")?,
        })
    }

    fn export<P: Parameters, R: Return>(&self, name: &str) -> Result<ModuleExport> {
        find_export(self.linked.module(), name)
    }

    fn instantiate(&self) -> Result<Instance> {
        let mut store = Store::new(self.linked.module().engine(), ());
        let instance = self.linked.instantiate(&mut store)?;
        Ok(Instance { store, instance })
    }

    /// Wasmtime has no reset.
    fn reset(&self, instance: Instance) -> Result<Instance> {
        drop(instance);
        self.instantiate()
    }

    #[inline]
    fn bind<P: Parameters, R: Return>(
        instance: &mut Instance,
        export: &ModuleExport,
    ) -> Result<TypedFunc<P, R>> {
        let function = instance.get(export).and_then(Extern::into_func);
        let function = function.context("the export is not a function")?;
        // SAFETY: the workloads use the types that the guests declare. A host could check that once
        // for each module, so Wasmtime is spared a check for each instance.
        Ok(unsafe { TypedFunc::new_unchecked(&instance.store, function) })
    }

    #[inline]
    fn call<P: Parameters, R: Return>(
        instance: &mut Instance,
        function: &TypedFunc<P, R>,
        arguments: P,
    ) -> Result<R> {
        Ok(function.call(&mut instance.store, arguments)?)
    }

    /// Wasmtime is spared the thread that would count epochs of this length.
    fn set_time_limit(_: &mut Instance, _: Duration) -> Result<()> {
        Ok(())
    }

    #[inline]
    fn renew_deadline(instance: &mut Instance) {
        instance.store.set_epoch_deadline(1);
    }

    fn write(&self, instance: &mut Instance, address: u32, bytes: &[u8]) -> Result<()> {
        let memory = instance.memory(&self.memory)?;
        Ok(memory.write(&mut instance.store, address as usize, bytes)?)
    }

    fn read(&self, instance: &mut Instance, address: u32, bytes: &mut [u8]) -> Result<()> {
        let memory = instance.memory(&self.memory)?;
        Ok(memory.read(&instance.store, address as usize, bytes)?)
    }
}
