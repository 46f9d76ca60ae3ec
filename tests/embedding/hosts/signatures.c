// For each line of signatures.txt, the guest's compiler must agree with the runtime.
#include "cases.h"

static struct entry {
    char signature[LFI_MAX_ARGUMENTS + 8], import_name[32];
    size_t count;
    long host_calls;
} entries[128];
static size_t entry_count;
static lfi_value words[LFI_MAX_ARGUMENTS], answer;

static void check_value(const struct entry *entry, char type, uint64_t actual, lfi_value expected) {
    uint64_t mask = type == 'v' ? 0 : type == 'i' || type == 'f' ? UINT32_MAX : UINT64_MAX;
    check_equal_at((int64_t)(actual & mask), (int64_t)(expected.bits & mask), entry->signature,
                   __LINE__);
}

HOST_FUNCTION(check_arguments) {
    struct entry *entry = data;
    for (size_t i = 0; i < entry->count; i++)
        check_value(entry, entry->signature[2 + i], arguments[i].bits, words[i]);
    EQUAL(result->bits, 0);
    *result = answer;
    entry->host_calls++;
    return NULL;
}

static lfi_sandbox *set_up(void) {
    static lfi_import imports[COUNT(entries)];
    FILE *list = fopen("signatures.txt", "r");
    for (struct entry *entry = entries; fscanf(list, "%52s", entry->signature) == 1; entry++) {
        entry->count = strlen(entry->signature) - 3;
        sprintf(entry->import_name, "import_%zu", entry_count);
        imports[entry_count++] =
            (lfi_import){entry->import_name, entry->signature, check_arguments, entry};
    }
    fclose(list);
    CHECK(entry_count > LFI_MAX_ARGUMENTS);
    use_module("signatures.lfi");
    OK(lfi_module_link(module, imports, entry_count));
    lfi_sandbox *sandbox = fresh();
    OK(lfi_sandbox_start(sandbox, NULL, NULL));
    return sandbox;
}

static void choose_values(const struct entry *entry) {
    static uint64_t state = 1;
    for (size_t i = 0; i < entry->count; i++)
        words[i].bits = next_random(&state) >> (entry->signature[2 + i] == 'p' ? 32 : 0);
    answer.bits = next_random(&state) >> (entry->signature[0] == 'p' ? 32 : 0);
}

static lfi_function numbered(const char *prefix, const struct entry *entry, const char *signature) {
    char name[32];
    sprintf(name, "%s_%td", prefix, entry - entries);
    return function_named(name, signature);
}

HOST_FUNCTION(call_each_export) {
    for (const struct entry *entry = entries; entry < entries + entry_count; entry++) {
        choose_values(entry);
        store_word(sandbox, address_of("answer"), (long)answer.bits);
        lfi_value value;
        OK(lfi_sandbox_call(sandbox, numbered("export", entry, entry->signature), words,
                            entry->count, &value));
        check_value(entry, entry->signature[0], value.bits, answer);
        for (long i = 0; i < (long)entry->count; i++)
            check_value(entry, entry->signature[2 + i],
                        load_word(sandbox, address_of("words") + 8 * i), words[i]);
    }
    return NULL;
}

CASE(exports) {
    SANDBOX sandbox = set_up();
    call_each_export(sandbox, NULL, NULL, NULL);
}

CASE(exports_from_a_callback) {
    SANDBOX sandbox = set_up();
    lfi_ptr pointer;
    OK(lfi_sandbox_new_callback(sandbox, entries[0].signature, call_each_export, NULL, &pointer));
    CALL(sandbox, relay_0, pointer.bits);
    CHECK(answer.bits);
}

static void call_out(bool to_callbacks) {
    SANDBOX sandbox = set_up();
    for (struct entry *entry = entries; entry < entries + entry_count; entry++) {
        choose_values(entry);
        OK(lfi_sandbox_write(sandbox, AT(address_of("words")), words, sizeof words));
        lfi_ptr pointer = {0};
        if (to_callbacks)
            OK(lfi_sandbox_new_callback(sandbox, entry->signature, check_arguments, entry,
                                        &pointer));
        OK(lfi_sandbox_call(sandbox, numbered("relay", entry, "v(p)"),
                            LFI_ARGUMENTS(lfi_from_ptr(pointer)), NULL));
        EQUAL(entry->host_calls, 1);
        check_value(entry, entry->signature[0], load_word(sandbox, address_of("answer")), answer);
    }
}

CASE(imports) {
    call_out(false);
}

CASE(callbacks) {
    call_out(true);
}
