zlib.source := zlib
