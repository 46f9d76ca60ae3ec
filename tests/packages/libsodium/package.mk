libsodium.source := libsodium
