xz.source := xz-utils
