//! Prints a library as a C header. The work that stubs share is in lfi_bind.h.

use crate::model::{
    Access, Callback, Export, ExportKind, Field, Kind, Library, Pointer, Scalar, Signature,
};
use std::hash::{DefaultHasher, Hash, Hasher};

const BOX: &str = "lfi_box *box";

impl Scalar {
    fn letter(&self) -> char {
        match self.kind {
            Kind::Void => 'v',
            Kind::Integer if self.size == 8 => 'l',
            Kind::Integer | Kind::Bool => 'i',
            Kind::Float => 'f',
            Kind::Double => 'd',
            Kind::RawPointer | Kind::TypedPointer => 'p',
        }
    }

    /// Turns an expression of this type into an `lfi_value`.
    fn pack(&self, value: &str) -> String {
        match self.kind {
            Kind::Void => value.into(),
            Kind::Integer | Kind::Bool => format!("lfi_from_int((int64_t){value})"),
            Kind::Float => format!("lfi_from_float({value})"),
            Kind::Double => format!("lfi_from_double({value})"),
            Kind::RawPointer => format!("lfi_from_ptr({value})"),
            Kind::TypedPointer => format!("lfi_from_ptr({value}.raw)"),
        }
    }

    /// The reverse. The guest chose all the bits, even those that are not part of the value.
    fn unpack(&self, value: &str) -> String {
        match self.kind {
            Kind::Void => value.into(),
            Kind::Integer => format!("({})lfi_to_int64({value})", self.spelling),
            Kind::Bool => format!("(uint8_t)lfi_to_int32({value}) != 0"),
            Kind::Float => format!("lfi_to_float({value})"),
            Kind::Double => format!("lfi_to_double({value})"),
            Kind::RawPointer | Kind::TypedPointer => self.cast(&format!("lfi_to_ptr({value})")),
        }
    }

    /// Gives an `lfi_ptr` this pointer type.
    fn cast(&self, raw: &str) -> String {
        match self.kind {
            Kind::TypedPointer => format!("{}_cast({raw})", self.spelling),
            _ => raw.into(),
        }
    }

    fn return_statement(&self, value: &str) -> String {
        let keyword = if self.kind == Kind::Void {
            ""
        } else {
            "return "
        };
        format!("{keyword}{};", self.unpack(value))
    }
}

impl Signature {
    /// As a string literal, in the form of lfi.h.
    fn letters(&self) -> String {
        let parameters = String::from_iter(self.parameters.iter().map(|(_, of)| of.letter()));
        format!("\"{}({parameters})\"", self.result.letter())
    }

    /// The parameters, each after a comma.
    fn declarations(&self) -> String {
        let each = self.parameters.iter();
        each.map(|(name, of)| format!(", {} {name}", of.spelling))
            .collect()
    }

    /// The body of a stub. `call` gets the text that stands for `arguments, count`.
    fn body(&self, call: impl FnOnce(&str) -> String) -> String {
        let values: Vec<_> = self
            .parameters
            .iter()
            .map(|(name, of)| of.pack(name))
            .collect();
        if values.is_empty() {
            return self.result.return_statement(&call("NULL, 0"));
        }
        let last = self
            .result
            .return_statement(&call(&format!("lfi_values, {}", values.len())));
        format!(
            "const lfi_value lfi_values[] = {{{}}};\n    {last}",
            values.join(", ")
        )
    }
}

fn function(result: &str, name: &str, parameters: &str, body: &str) -> String {
    format!("static inline {result} {name}({parameters}) {{\n    {body}\n}}\n")
}

fn string_literal(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b'_' => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", String::from_iter(text.bytes().map(escape)))
}

fn pointer_type(name: &str, identity: &str) -> String {
    let definition = if name == identity {
        "struct { lfi_ptr raw; }"
    } else {
        identity
    };
    let body = format!("{name} lfi_pointer = {{raw}};\n    return lfi_pointer;");
    format!("typedef {definition} {name};\n")
        + &function(name, &format!("{name}_cast"), "lfi_ptr raw", &body)
}

fn getter_and_setter(owner: &str, names: [&str; 2], value: &Scalar, offset: usize) -> String {
    let place = format!("box, lfi_pointer.raw, {offset}, {}", value.size);
    let parameters = format!("{BOX}, {owner} lfi_pointer");
    let load = value.return_statement(&format!("lfi_bind_load({place})"));
    let store = format!("lfi_bind_store({place}, {});", value.pack("value"));
    let with_value = format!("{parameters}, {} value", value.spelling);
    function(&value.spelling, names[0], &parameters, &load)
        + &function("void", names[1], &with_value, &store)
}

fn field_functions(owner: &str, Field { offset, access }: &Field) -> String {
    match access {
        Access::Value {
            getter,
            setter,
            value,
        } => getter_and_setter(owner, [getter, setter], value, *offset),
        Access::Address {
            function: name,
            pointer,
        } => {
            let address = pointer.cast(&format!("lfi_ptr_offset(lfi_pointer.raw, {offset})"));
            let body = format!("return {address};");
            function(
                &pointer.spelling,
                name,
                &format!("{owner} lfi_pointer"),
                &body,
            )
        }
    }
}

fn pointer_functions(pointer: &Pointer) -> String {
    let Pointer {
        name,
        size: Some(size),
        alignment,
        ..
    } = pointer
    else {
        return String::new();
    };
    let mut text = format!("\nstatic const size_t {name}_size = {size};\n");
    text += &function(
        name,
        &format!("{name}_new"),
        &format!("{BOX}, size_t count"),
        &format!("return {name}_cast(lfi_bind_allocate(box, count, {name}_size, {alignment}));"),
    );
    text += &function(
        name,
        &format!("{name}_at"),
        &format!("{name} lfi_pointer, size_t index"),
        &format!("return {name}_cast(lfi_ptr_offset(lfi_pointer.raw, index * {name}_size));"),
    );
    if let Some(target) = &pointer.target {
        text += &getter_and_setter(
            name,
            [&format!("{name}_get"), &format!("{name}_set")],
            target,
            0,
        );
    }
    text.extend(
        pointer
            .fields
            .iter()
            .map(|field| field_functions(name, field)),
    );
    text
}

fn callback_functions(Callback { pointer, signature }: &Callback) -> String {
    let name = &pointer.spelling;
    let (result, letters) = (&signature.result, signature.letters());
    let declarations = signature.declarations();
    let mut text = format!(
        "\ntypedef {} {name}_function({BOX}{declarations});\n",
        result.spelling
    );

    let arguments = (signature.parameters.iter().enumerate())
        .map(|(index, (_, of))| format!(", {}", of.unpack(&format!("lfi_values[{index}]"))));
    let call = format!(
        "LFI_BIND_CAST({name}_function *, lfi_host)(box{})",
        String::from_iter(arguments)
    );
    let store = if result.kind == Kind::Void {
        ""
    } else {
        "*lfi_result = "
    };
    text += &function(
        "lfi_error *",
        &format!("{name}_adapter"),
        "lfi_sandbox *lfi_caller, const lfi_value *lfi_values, lfi_value *lfi_result, void *lfi_host",
        &[
            "lfi_box *box = lfi_box_of(lfi_caller);",
            "(void)lfi_values, (void)lfi_result;",
            "if (!box) return lfi_error_new(\"a callback needs its sandbox to be in a box\");",
            &format!("{store}{};", result.pack(&call)),
            "return lfi_box_take_error(box);",
        ]
        .join("\n    "),
    );

    let made =
        format!("lfi_bind_callback(box, {letters}, {name}_adapter, LFI_BIND_CAST(void *, host))");
    text += &function(
        name,
        &format!("{name}_new"),
        &format!("{BOX}, {name}_function *host"),
        &format!("return {name}_cast({made});"),
    );
    text + &function(
        &result.spelling,
        &format!("{name}_call"),
        &format!("{BOX}, {name} lfi_pointer{declarations}"),
        &signature
            .body(|values| format!("lfi_bind_call_at(box, lfi_pointer.raw, {letters}, {values})")),
    )
}

fn stub(prefix: &str, index: usize, export: &Export) -> String {
    let name = string_literal(&export.name);
    let found = format!("lfi_bind_find(box, {prefix}HEADER, {index}, {name})");
    let signature = match &export.kind {
        ExportKind::Function(signature) => signature,
        ExportKind::Variable(pointer) => {
            let body = format!(
                "return {};",
                pointer.cast(&format!("lfi_bind_address({found})"))
            );
            return function(&pointer.spelling, &export.stub, BOX, &body);
        }
    };
    let mut parameters = format!("{BOX}{}", signature.declarations());
    let body = if signature.is_variadic {
        parameters += ", const char *lfi_letters, const lfi_value *lfi_rest, size_t lfi_count";
        let (letters, rest) = (signature.letters(), "lfi_letters, lfi_rest, lfi_count");
        signature.body(|values| {
            format!("lfi_bind_call_variadic(box, {found}, {name}, {letters}, {values}, {rest})")
        })
    } else {
        signature.body(|values| format!("lfi_bind_call(box, {found}, {values})"))
    };
    function(&signature.result.spelling, &export.stub, &parameters, &body)
}

fn table_row(export: &Export) -> String {
    let signature = match &export.kind {
        ExportKind::Function(signature) => signature.letters(),
        ExportKind::Variable(_) => "NULL".into(),
    };
    format!(
        "        {{{}, {signature}}},\n",
        string_literal(&export.symbol)
    )
}

fn assertion((name, builtin): (&String, &&str)) -> String {
    let condition = format!("LFI_BIND_SAME({name}, {builtin})");
    format!(
        "LFI_BIND_ASSERT({condition}, \"{name} differs in the guest: use the same -D options\");\n"
    )
}

fn opening(library: &Library, guard: &str) -> String {
    let architecture = library.architecture;
    let mut text = String::from("// Written by lfi-bind. Do not edit.\n");
    for (name, reason) in &library.unbound {
        text += &format!("// Not bound: {name}: {reason}.\n");
    }
    text += &format!(
        "#ifndef {guard}\n#define {guard}\n\n\
         #ifndef __{architecture}__\n\
         #error \"these stubs are for {architecture}: give lfi-bind the host's --target\"\n\
         #endif\n\n"
    );
    text.extend(
        library
            .includes
            .iter()
            .map(|name| format!("#include \"{name}\"\n")),
    );
    text += "\n#pragma GCC diagnostic push\n";
    text += "#pragma GCC diagnostic ignored \"-Wshadow\"\n";
    text += "#pragma GCC diagnostic ignored \"-Wdeprecated-declarations\"\n\n";
    if library.uses_bool {
        text += "#include <stdbool.h>\n";
    }
    text + "#include <lfi_bind.h>\n\n"
}

pub fn header(library: &Library) -> String {
    let prefix = &library.prefix;
    let table = String::from_iter(library.exports.iter().map(table_row));
    let mut hasher = DefaultHasher::new();
    (prefix, &table).hash(&mut hasher);
    let hash = hasher.finish();

    let mut text = opening(library, &format!("LFI_BIND_{hash:016X}"));
    text.extend(library.expectations.iter().map(assertion));

    text += "\n// Pointers\n\n";
    text.extend(
        library
            .pointers
            .iter()
            .map(|it| pointer_type(&it.name, &it.name)),
    );
    let callbacks = library.callbacks.iter().map(|it| &it.pointer);
    text.extend(callbacks.map(|it| pointer_type(&it.spelling, &it.identity)));
    text.extend(library.pointers.iter().map(pointer_functions));
    text += "\n// Callbacks\n";
    text.extend(library.callbacks.iter().map(callback_functions));

    text += &format!("\n// Exports\n\nstatic const uint64_t {prefix}HEADER = {hash:#x}u;\n\n");
    text += "LFI_BIND_MUST_USE\n";
    text += &function(
        "lfi_error *",
        &format!("{prefix}bindings_new"),
        "const lfi_module *module, lfi_bindings *result",
        &format!(
            "static const lfi_bind_export exports[] = {{\n{table}    }};\n    \
             return lfi_bind_look_up(module, {prefix}HEADER, exports, {}, result);",
            library.exports.len()
        ),
    );
    for (index, export) in library.exports.iter().enumerate() {
        text += &format!("\n{}", stub(prefix, index, export));
    }
    text + "\n#pragma GCC diagnostic pop\n#endif\n"
}
