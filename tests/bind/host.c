// Calls the sample library through its stubs. It is both C and C++.
#undef NDEBUG
#include "sample_box.h"

#include <assert.h>

static void expect_error(lfi_box *box, lfi_error_kind kind, const char *text) {
    lfi_error *error = lfi_box_take_error(box);
    assert(error && lfi_error_get_kind(error) == kind && strstr(lfi_error_message(error), text));
    lfi_error_free(error);
}

static void expect_string(lfi_box *box, lfi_ptr string, const char *expected) {
    char *text = lfi_box_read_string(box, string, 100);
    assert(text && strcmp(text, expected) == 0);
    free(text);
}

static void numbers(lfi_box *box) {
    const long junk = 0x5a5a5a5a00000000;
    assert(box_same_schar(box, junk | 0x1234fe) == -2);
    assert(box_same_ushort(box, junk | 0x12fffe) == 0xfffe);
    assert(box_same_bool(box, junk | 0x100) == false);
    assert(box_same_bool(box, junk | 2) == true);
    assert(box_same_fast(box, junk | 0xfffffffd) == -3);
    assert(box_same_class(box, junk | 0x100 | LARGE) == LARGE);
    assert(box_same_colour(box, junk | 0xffffffff) == RED);
    assert(box_widen(box, -1, 255, -300, 0xffffffff, true, -7) == 0xffffffffL - 52);
    assert(box_farther(box, NEAR) == FAR);
    assert(box_renamed(box) == 7);
    // The sum of the squares, which any other order would make smaller.
    assert(box_weigh(box, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19) ==
           2470);
}

static void variadics(lfi_box *box) {
    lfi_ptr kinds = lfi_box_string(box, "idlp");
    lfi_value rest[LFI_MAX_ARGUMENTS] = {lfi_from_int(-1), lfi_from_double(0.5),
                                         lfi_from_int(1L << 40), lfi_from_ptr(kinds)};
    assert(box_sum(box, kinds, "idlp", rest, 4) == (1L << 40) + 3.5);
    assert(box_sum(box, lfi_box_string(box, ""), "", NULL, 0) == 0 && !box->error);
    box_sum(box, kinds, "iflp", rest, 4);
    expect_error(box, LFI_ERROR_CUSTOM, "sum: each further argument");
    box_sum(box, kinds, "idlp", rest, 3);
    expect_error(box, LFI_ERROR_CUSTOM, "sum: each further argument");
    char letters[LFI_MAX_ARGUMENTS + 1] = "";
    memset(letters, 'i', LFI_MAX_ARGUMENTS);
    assert(box_sum(box, lfi_box_string(box, "i"), letters + 1, rest, LFI_MAX_ARGUMENTS - 1) == -1);
    box_sum(box, kinds, letters, rest, LFI_MAX_ARGUMENTS);
    expect_error(box, LFI_ERROR_CUSTOM, "at most 48");
}

static void pointers(lfi_box *box) {
    box_long_ptr results = box_long_ptr_new(box, 3);
    box_divide(box, -47, 10, results, box_long_ptr_at(results, 1));
    assert(box_long_ptr_get(box, results) == -4);
    assert(box_long_ptr_get(box, box_long_ptr_at(results, 1)) == 0);
    assert(box_long_ptr_get(box, box_long_ptr_at(results, 2)) == -7);
    lfi_box_deallocate(box, results.raw);
    results = box_long_ptr_new(box, 3);
    assert(box_long_ptr_get(box, box_long_ptr_at(results, 2)) == 0);

    box_ptr_ptr text = box_ptr_ptr_new(box, 1);
    box_greeting(box, text);
    expect_string(box, box_ptr_ptr_get(box, text), "hello");
    expect_string(box, box_motto(box), "stay inside");
    box_int_ptr_set(box, box_calls(box), 40);
    assert(box_next(box, 1) == 2 && box_int_ptr_get(box, box_calls(box)) == 41);
    assert(box_pick_doubler_result_call(box, box_pick_doubler(box), 21) == 42);

    box_long_ptr_new(box, ((size_t)1 << 61) + 1);
    expect_error(box, LFI_ERROR_FULL, "");
}

static void fields(lfi_box *box) {
    box_node_ptr first = box_node_new(box);
    assert(box_node_ptr_get_tag(box, first) == 'n' && box_node_ptr_get_weight(box, first) == -5);
    assert(box_node_ptr_get_flag(box, first) == true);
    assert(box_node_ptr_get_bits(box, first) == 0x3f800000);
    assert(box_timespec_ptr_get_tv_nsec(box, box_node_ptr_to_when(first)) == 77);
    expect_string(box, box_node_ptr_to_name(first), "guest");

    box_node_ptr second = box_node_ptr_new(box, 1);
    box_node_ptr_set_real(box, second, 0.25F);
    box_node_ptr_set_weight(box, second, 100);
    box_node_ptr_set_tag(box, second, -1);
    box_node_corners_ptr corner = box_node_corners_ptr_at(box_node_ptr_to_corners(second), 1);
    box_node_corners_ptr_set_y(box, corner, 1000);
    box_node_corners_ptr_set_x(box, corner, -1);
    box_node_ptr_set_next(box, first, second);
    assert(box_node_total(box, first) == -5 + 1 - 9 + 1100.25);

    assert(box_node_ptr_get_weight(box, box_node_ptr_get_next(box, second)) == 0);
    expect_error(box, LFI_ERROR_POINTER, "");
}

static double visit_node(lfi_box *box, signed char small, box_node_ptr item, float scale,
                         bool flag) {
    assert(small == -3 && flag);
    return (double)box_node_ptr_get_weight(box, item) * scale + box_renamed(box);
}

static void count_step(lfi_box *box) {
    ++*(int *)box->data;
}

static void refuse_step(lfi_box *box) {
    lfi_box_check(box, lfi_error_new("first"));
    lfi_box_check(box, lfi_error_new("second"));
}

static void callbacks(lfi_box *box) {
    assert(box_visit(box, box_visitor_new(box, visit_node), box_node_new(box)) == 5.5);
    int steps = 0;
    box->data = &steps;
    box_action step = box_action_new(box, count_step);
    box_perform(box, step);
    box_perform_again(box, step);
    assert(steps == 2);
    box->data = NULL;
}

static void expect_no_colour(lfi_box *box, int colour) {
    assert(colour == 0x01010101);
    box->data = box;
}

static void enums(lfi_box *box) {
#ifdef __cplusplus
    // Whether a compiler would drop the comparisons below is up to it.
    static_assert(std::is_same<decltype(box_same_colour(box, 0)), int>::value, "holds any value");
#endif
    assert(box_same_colour(box, 1000) > 100);
    box_line_ptr line = box_line_ptr_new(box, 1);
    box_paint(box, line, box_block_ptr_new(box, 1), box_paint_each_new(box, expect_no_colour));
    assert(box->data && box_line_ptr_get_shade(box, line) > 100);
}

static void alignment(lfi_box *box) {
    for (size_t length = 1; length < 9; length++) {
        box_line_ptr lines = box_line_ptr_new(box, length);
        assert(lines.raw.bits % 256 == 0 && box_block_ptr_new(box, length).raw.bits % 128 == 0);
        assert(box_line_ptr_get_shade(box, lines) == 0);
        box_line_ptr_set_shade(box, lines, BLUE);
        lfi_box_deallocate(box, lines.raw);
    }
    assert(!box->error);
    box_line_ptr_new(box, (size_t)1 << 60);
    expect_error(box, LFI_ERROR_CUSTOM, "aligned_alloc: the guest has no memory");
}

static void errors(lfi_box *box) {
    assert(box_absent(box) == 0 && box_next(box, 1) == 0);
    assert(!box_node_new(box).raw.bits && !lfi_box_string(box, "x").bits);
    char byte = 1;
    lfi_box_read(box, &byte, box_motto(box), 1);
    assert(byte == 0);
    expect_error(box, LFI_ERROR_CUSTOM, "absent: the library does not export it");
    assert(box_int_ptr_get(box, box_calls(box)) == 0 && box_next(box, 1) == 2);

    box_crash(box);
    expect_error(box, LFI_ERROR_TRAP, "");
    box_next(box, 1);
    expect_error(box, LFI_ERROR_STOPPED, "");
    lfi_box_check(box, lfi_sandbox_reset(box->sandbox));

    // A callback's error stops the guest there.
    box_perform(box, box_action_new(box, refuse_step));
    expect_error(box, LFI_ERROR_CUSTOM, "first");
    assert(box_int_ptr_get(box, box_calls(box)) == 0);
}

// The callback outlives the box that made it.
static void snapshots(lfi_box *box) {
    box_action step = box_action_new(box, count_step);
    lfi_snapshot *snapshot = NULL;
    lfi_box_check(box, lfi_snapshot_new(box->sandbox, &snapshot));
    lfi_sandbox *sandbox = NULL;
    lfi_box_check(box, lfi_sandbox_from_snapshot(snapshot, &sandbox));
    assert(!box->error);
    int steps = 0;
    lfi_sandbox_set_data(sandbox, &steps);

    // Until there is a box, the data is not one.
    lfi_function function;
    assert(!lfi_function_at(step.raw, "v()", &function));
    lfi_box_check(box, lfi_sandbox_call(sandbox, function, NULL, 0, NULL));
    expect_error(box, LFI_ERROR_CUSTOM, "needs its sandbox to be in a box");
    assert(!lfi_sandbox_reset(sandbox));

    lfi_box copy;
    lfi_box_open(&copy, &box->bindings, sandbox);
    box_perform(&copy, step);
    box_absent(&copy);
    lfi_box_check(box, lfi_box_close(&copy));
    expect_error(box, LFI_ERROR_CUSTOM, "absent");
    assert(steps == 1);
    lfi_snapshot_free(snapshot);
}

int main(int argc, char **argv) {
    lfi_engine *engine;
    lfi_module *module;
    lfi_bindings bindings;
    assert(argc == 2 && !lfi_engine_new(&engine));
    assert(!lfi_module_from_file(engine, argv[1], &module));
    assert(!box_bindings_new(module, &bindings));
    void (*const tests[])(lfi_box *) = {numbers, variadics, pointers, fields,   callbacks,
                                        enums,   alignment, errors,   snapshots};
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
        lfi_sandbox *sandbox;
        assert(!lfi_sandbox_new(module, &sandbox));
        lfi_box box;
        lfi_box_open(&box, &bindings, sandbox);
        tests[i](&box);
        assert(!lfi_box_close(&box));
    }
    lfi_bindings_free(&bindings);
    lfi_module_free(module);
    lfi_engine_free(engine);
}
