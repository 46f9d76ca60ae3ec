libpng.source := libpng1.6
libpng.needs := zlib
