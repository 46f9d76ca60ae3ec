// Without threads, the real function only prints a note, on every run and in spite of -q.
void __wrap_FIO_setAsyncIOFlag(void *preferences, int value) {
    (void)preferences;
    (void)value;
}
