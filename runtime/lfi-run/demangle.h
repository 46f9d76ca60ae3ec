#ifndef LFI_RUN_DEMANGLE_H
#define LFI_RUN_DEMANGLE_H

// `text` with its C++ names demangled, or `text` itself if that fails. It may fork, so no guest may
// be running. The code is in runtime/demangle/.
const char *demangle(const char *text);

#endif
