//! Turns the guest's types into the host's. Every size and offset here is the guest's.

use crate::model::{Access, Callback, Field, Kind, Library, Pointer, Reason, Scalar, Signature};
use crate::names::Names;
use crate::source::Source;
use clang::{CallingConvention, Entity, EntityKind, Type, TypeKind};
use std::collections::{HashMap, HashSet, VecDeque};
use std::iter::successors;

/// `LFI_MAX_ARGUMENTS`
const MAX_ARGUMENTS: usize = 48;

/// Of a typed pointer, whose name grows with each. C itself promises no more.
const MAX_LEVELS: usize = 12;

/// The C library's typedefs that are one type in musl and glibc. Others, such as `int_fast16_t`
/// and `regoff_t`, may not be.
const PORTABLE_TYPEDEFS: &str = "size_t ssize_t ptrdiff_t off_t time_t intptr_t uintptr_t \
    intmax_t uintmax_t int8_t uint8_t int16_t uint16_t int32_t uint32_t int64_t uint64_t";

pub struct Types<'a, 'tu> {
    source: &'a Source,
    names: Names,
    library: Library,
    /// The first typedef of each struct and union.
    record_typedefs: HashMap<Entity<'tu>, String>,
    // The pointer types so far, by what they point to.
    to_records: HashMap<Entity<'tu>, usize>,
    to_scalars: HashMap<String, String>,
    to_functions: HashMap<Vec<String>, String>,
    /// The pointer type for each typedef of a function or of a pointer to one.
    callback_typedefs: HashMap<String, Scalar>,
    /// Records wait here for their fields, so that a long chain of them needs no recursion.
    unread: VecDeque<(usize, Type<'tu>)>,
}

fn arithmetic(kind: TypeKind) -> Option<(Kind, &'static str)> {
    let integer = match kind {
        TypeKind::Bool => return Some((Kind::Bool, "bool")),
        TypeKind::Float => return Some((Kind::Float, "float")),
        TypeKind::Double => return Some((Kind::Double, "double")),
        TypeKind::CharS | TypeKind::CharU => "char",
        TypeKind::SChar => "signed char",
        TypeKind::UChar => "unsigned char",
        TypeKind::Short => "short",
        TypeKind::UShort => "unsigned short",
        TypeKind::Int => "int",
        TypeKind::UInt => "unsigned int",
        TypeKind::Long => "long",
        TypeKind::ULong => "unsigned long",
        TypeKind::LongLong => "long long",
        TypeKind::ULongLong => "unsigned long long",
        _ => return None,
    };
    Some((Kind::Integer, integer))
}

fn kind_of(of: Type) -> TypeKind {
    of.get_canonical_type().get_kind()
}

fn is_function(of: Type) -> bool {
    use TypeKind::{FunctionNoPrototype, FunctionPrototype};
    matches!(kind_of(of), FunctionPrototype | FunctionNoPrototype)
}

fn is_array(of: Type) -> bool {
    use TypeKind::{ConstantArray, IncompleteArray, VariableArray};
    matches!(kind_of(of), ConstantArray | IncompleteArray | VariableArray)
}

/// The typedefs that a type is written with, from the outermost, and what they stand for.
fn peel(mut of: Type) -> (Vec<Entity>, Type) {
    let mut typedefs = Vec::new();
    loop {
        let inner = match of.get_kind() {
            TypeKind::Elaborated => of.get_elaborated_type(),
            TypeKind::Typedef => of.get_declaration().and_then(|typedef| {
                typedefs.push(typedef);
                typedef.get_typedef_underlying_type()
            }),
            kind if kind == kind_of(of) => return (typedefs, of),
            _ => None,
        };
        match inner {
            Some(inner) => of = inner,
            None => return (typedefs, of.get_canonical_type()),
        }
    }
}

/// What a pointer points to, or an array holds.
fn target_of(of: Type) -> Option<Type> {
    let (_, bare) = peel(of);
    (bare.get_pointee_type()).or_else(|| bare.get_element_type().filter(|_| is_array(bare)))
}

/// The name of a struct, union or enum. libclang describes one that has none in words.
fn tag(declaration: Entity) -> Option<String> {
    declaration.get_name().filter(|name| !name.contains(' '))
}

/// The struct that is `va_list` on ARM64, and its one element on x86-64.
fn is_va_list(of: Type) -> bool {
    let name = of.get_canonical_type().get_declaration().and_then(tag);
    matches!(name.as_deref(), Some("__va_list" | "__va_list_tag"))
}

fn record_of(of: Type) -> Option<Entity> {
    let declaration = of.get_canonical_type().get_declaration()?;
    (kind_of(of) == TypeKind::Record).then(|| declaration.get_canonical_entity())
}

// In each method, `place` names the type if nothing else does.
impl<'a, 'tu> Types<'a, 'tu> {
    pub fn new(source: &'a Source, names: Names, declarations: &[Entity<'tu>]) -> Self {
        let typedefs = declarations.iter().rev().filter_map(|typedef| {
            let is_typedef = typedef.get_kind() == EntityKind::TypedefDecl;
            let underlying = is_typedef.then(|| typedef.get_typedef_underlying_type())??;
            Some((record_of(underlying)?, typedef.get_name()?))
        });
        Types {
            source,
            names,
            library: Library::default(),
            record_typedefs: typedefs.collect(),
            to_records: HashMap::new(),
            to_scalars: HashMap::new(),
            to_functions: HashMap::new(),
            callback_typedefs: HashMap::new(),
            unread: VecDeque::new(),
        }
    }

    /// A library that has the types that were met, and those that their fields lead to.
    pub fn finish(mut self) -> Library {
        while let Some((index, record)) = self.unread.pop_front() {
            self.add_fields(index, record, 0);
        }
        let mut seen = HashSet::new();
        self.library
            .unbound
            .retain(|entry| seen.insert(entry.clone()));
        self.library
    }

    /// `declaration` gives the parameters their names.
    pub fn signature(
        &mut self,
        function: Type<'tu>,
        place: &str,
        declaration: Option<Entity<'tu>>,
    ) -> Result<Signature, Reason> {
        let (_, function) = peel(function);
        if function.get_kind() != TypeKind::FunctionPrototype {
            return Err("it has no prototype");
        }
        if function.get_calling_convention() != Some(CallingConvention::Cdecl) {
            return Err("it has a calling convention of its own");
        }
        let written = function.get_argument_types().unwrap_or_default();
        if written.len() > MAX_ARGUMENTS {
            return Err("it has more than 48 parameters");
        }
        let declared = declaration
            .and_then(|it| it.get_arguments())
            .unwrap_or_default();
        let mut parameters = Vec::new();
        for (index, of) in written.into_iter().enumerate() {
            let own_name = declared.get(index).and_then(Entity::get_name);
            let name = self.names.parameter(own_name.clone(), index);
            let place = format!("{place}_{}", own_name.as_ref().unwrap_or(&name));
            if is_va_list(of) || (is_array(of) && target_of(of).is_some_and(is_va_list)) {
                return Err("it takes a va_list");
            }
            let scalar = match target_of(of) {
                Some(element) if is_array(of) => self.pointer_to(element, &place),
                _ if is_function(of) => self.pointer_to(of, &place),
                _ => self.scalar(of, &place)?,
            };
            parameters.push((name, scalar));
        }
        let result = function.get_result_type().ok_or("it has no result type")?;
        Ok(Signature {
            result: self.scalar(result, &format!("{place}_result"))?,
            parameters,
            is_variadic: function.is_variadic(),
        })
    }

    /// A pointer to a variable or a field, or to the first element if that is an array.
    pub fn pointer_to_object(&mut self, mut object: Type<'tu>, place: &str) -> Scalar {
        while let Some(element) = target_of(object).filter(|_| is_array(object)) {
            object = element;
        }
        self.pointer_to(object, place)
    }

    fn scalar(&mut self, of: Type<'tu>, place: &str) -> Result<Scalar, Reason> {
        match (kind_of(of), target_of(of)) {
            (TypeKind::Void, _) => Ok(Scalar::new(Kind::Void, 0, "void")),
            (TypeKind::Pointer, Some(target)) if is_function(target) => {
                Ok(self.callback(of, target, place))
            }
            (TypeKind::Pointer, Some(target)) => Ok(self.pointer_to(target, place)),
            (TypeKind::Record, _) => Err("it passes a struct or union by value"),
            (TypeKind::LongDouble, _) => Err("it uses long double"),
            (TypeKind::Vector | TypeKind::ExtVector, _) => Err("it uses a vector"),
            (TypeKind::Int128 | TypeKind::UInt128, _) => Err("it uses a 128-bit integer"),
            _ => (self.number(of))
                .ok_or("it uses a type that is not a standard integer, float, double or pointer"),
        }
    }

    /// An enum, or an integer, bool, float or double by the headers' name for it if the host has that.
    fn number(&mut self, of: Type<'tu>) -> Option<Scalar> {
        let (typedefs, bare) = peel(of);
        let enumeration = bare
            .get_declaration()
            .filter(|_| bare.get_kind() == TypeKind::Enum);
        let base = match enumeration {
            Some(enumeration) => enumeration.get_enum_underlying_type()?,
            None => bare,
        };
        let (kind, builtin) = arithmetic(kind_of(base))?;
        let size = of.get_sizeof().ok()?;
        self.library.uses_bool |= kind == Kind::Bool;

        let mut scalar = Scalar::new(kind, size, builtin);
        if let Some(enumeration) = enumeration {
            scalar.is_enum = true;
            scalar.identity = self.enum_name(enumeration).unwrap_or(scalar.identity);
        } else if let Some(name) = self.portable_name(&typedefs) {
            self.library.expectations.insert(name.clone(), builtin);
            scalar.spelling = name;
        }
        Some(scalar)
    }

    /// `enum TAG`, or the typedef of an enum that has no tag.
    fn enum_name(&self, enumeration: Entity<'tu>) -> Option<String> {
        // To C++, an enum that is declared in a struct has another name.
        let unit = enumeration.get_translation_unit().get_entity();
        let is_global = enumeration.get_lexical_parent() == Some(unit);
        tag(enumeration).filter(|_| is_global && !self.source.is_from_toolchain(enumeration))?;
        Some(enumeration.get_type()?.get_display_name())
    }

    /// The outermost typedef, if it should be the same in the host, and has no qualifier.
    fn portable_name(&self, typedefs: &[Entity<'tu>]) -> Option<String> {
        if let Some(standard) = typedefs
            .iter()
            .find(|&&it| self.source.is_from_toolchain(it))
        {
            let name = standard.get_name()?;
            PORTABLE_TYPEDEFS.split(' ').find(|&it| it == name)?;
        }
        let outermost = typedefs.first()?;
        let meaning = outermost
            .get_typedef_underlying_type()?
            .get_canonical_type();
        let is_plain = !meaning.is_const_qualified() && !meaning.is_volatile_qualified();
        outermost.get_name().filter(|_| is_plain)
    }

    fn pointer_to(&mut self, target: Type<'tu>, place: &str) -> Scalar {
        use TypeKind::{CharS, CharU, SChar, UChar, Void};
        let is_bytes = matches!(kind_of(target), Void | CharS | CharU | SChar | UChar);
        let levels = successors(Some(target.get_canonical_type()), Type::get_pointee_type);
        if is_bytes || is_va_list(target) || levels.take(MAX_LEVELS + 1).count() > MAX_LEVELS {
            Scalar::raw_pointer()
        } else if is_function(target) {
            self.callback(target, target, place)
        } else if let Some(record) = record_of(target) {
            self.pointer_to_record(record, target, place)
        } else if let Ok(scalar) = self.scalar(target, place) {
            self.pointer_to_scalar(scalar)
        } else {
            Scalar::raw_pointer()
        }
    }

    fn add_pointer(&mut self, stem: &str, size: Option<usize>, target: Option<Scalar>) -> String {
        let name = self.names.pointer(&format!("{stem}_ptr"));
        self.library.pointers.push(Pointer {
            name: name.clone(),
            size,
            alignment: 1,
            target,
            fields: Vec::new(),
        });
        name
    }

    fn pointer_to_scalar(&mut self, mut target: Scalar) -> Scalar {
        let identity = target.identity.clone();
        if !self.to_scalars.contains_key(&identity) {
            let stem = match target.kind {
                Kind::RawPointer => "ptr".into(),
                Kind::TypedPointer => self.names.stem(&identity).into(),
                _ => identity.trim_start_matches("enum ").replace(' ', "_"),
            };
            if !target.is_enum {
                target.spelling = identity.clone();
            }
            let name = self.add_pointer(&stem, Some(target.size), Some(target));
            self.to_scalars.insert(identity.clone(), name);
        }
        Scalar::typed_pointer(&self.to_scalars[&identity])
    }

    fn pointer_to_record(
        &mut self,
        record: Entity<'tu>,
        written: Type<'tu>,
        place: &str,
    ) -> Scalar {
        let of = written.get_canonical_type();
        if !self.to_records.contains_key(&record) {
            let stem = self
                .record_typedefs
                .get(&record)
                .cloned()
                .or_else(|| tag(record));
            let index = self.library.pointers.len();
            self.unread.push_back((index, of));
            self.add_pointer(stem.as_deref().unwrap_or(place), of.get_sizeof().ok(), None);
            self.to_records.insert(record, index);
        }
        // A typedef may ask for more than the record itself does.
        let pointer = &mut self.library.pointers[self.to_records[&record]];
        let alignments = [written, of].into_iter().flat_map(|it| it.get_alignof());
        pointer.alignment = alignments.fold(pointer.alignment, usize::max);
        Scalar::typed_pointer(&pointer.name)
    }

    /// `written` is the function's type, or that of a pointer to it.
    fn callback(&mut self, written: Type<'tu>, function: Type<'tu>, place: &str) -> Scalar {
        let typedefs = [peel(written).0, peel(function).0].concat();
        let typedef = typedefs.first().and_then(Entity::get_name);
        if let Some(known) = typedef
            .as_ref()
            .and_then(|it| self.callback_typedefs.get(it))
        {
            return known.clone();
        }
        let stem = typedef.as_deref().unwrap_or(place);
        let pointer = match self.signature(function, stem, None) {
            Ok(signature) if !signature.is_variadic => self.add_callback(stem, signature),
            refused => {
                let reason = refused.err().unwrap_or("it is variadic");
                self.library
                    .unbound
                    .push((format!("the callback {stem}"), reason));
                Scalar::raw_pointer()
            }
        };
        self.callback_typedefs
            .extend(typedef.map(|name| (name, pointer.clone())));
        pointer
    }

    fn add_callback(&mut self, stem: &str, signature: Signature) -> Scalar {
        let mut pointer = Scalar::typed_pointer(&self.names.pointer(stem));
        let parameters = signature.parameters.iter().map(|(_, of)| of);
        let key = parameters
            .chain([&signature.result])
            .map(|of| of.identity.clone());
        let first = self.to_functions.entry(key.collect());
        pointer.identity = first.or_insert(pointer.identity).clone();
        self.library.callbacks.push(Callback {
            pointer: pointer.clone(),
            signature,
        });
        pointer
    }

    /// Gives the pointer type at `index` the fields of a record that lies `base` bytes into its own.
    fn add_fields(&mut self, index: usize, record: Type<'tu>, base: usize) {
        let owner = self.library.pointers[index].name.clone();
        for field in record.get_fields().unwrap_or_default() {
            let (Some(of), Ok(bits)) = (field.get_type(), field.get_offset_of_field()) else {
                continue;
            };
            let offset = base + bits / 8;
            let Some(name) = tag(field) else {
                // An anonymous struct or union, or else padding, which has no fields.
                self.add_fields(index, of.get_canonical_type(), offset);
                continue;
            };
            match self.access(&owner, &name, of, field.is_bit_field()) {
                Ok(access) => self.library.pointers[index]
                    .fields
                    .push(Field { offset, access }),
                Err(reason) => {
                    let what = format!("the field {name} of {owner}");
                    self.library.unbound.push((what, reason));
                }
            }
        }
    }

    fn access(
        &mut self,
        owner: &str,
        field: &str,
        of: Type<'tu>,
        is_bit_field: bool,
    ) -> Result<Access, Reason> {
        let place = format!(
            "{}_{field}",
            self.names.stem(owner).trim_end_matches("_ptr")
        );
        if is_bit_field {
            Err("it is a bit-field")
        } else if is_array(of) || kind_of(of) == TypeKind::Record {
            Ok(Access::Address {
                pointer: self.pointer_to_object(of, &place),
                function: self.names.accessor(owner, "to", field),
            })
        } else {
            Ok(Access::Value {
                value: self.scalar(of, &place)?,
                getter: self.names.accessor(owner, "get", field),
                setter: self.names.accessor(owner, "set", field),
            })
        }
    }
}
