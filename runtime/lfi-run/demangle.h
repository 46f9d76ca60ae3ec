#ifndef LFI_RUN_DEMANGLE_H
#define LFI_RUN_DEMANGLE_H

// `text` with its C++ names demangled, or `text` itself if that fails. Another process does the
// work: runtime/demangle/ says why.
const char *demangle(const char *text);

#endif
