// `libsodium ROUNDS` runs the common primitives. Each result goes into the next key. It prints the
// last key.
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

enum { MESSAGE = 64 * 1024, KEY = 32, TAG = 16 };

static unsigned char message[MESSAGE];
static unsigned char sealed[MESSAGE + TAG];
static unsigned char key[KEY];
// Long enough for any of the nonces and salts. A key is never used twice.
static const unsigned char nonce[KEY];

static void check(int status) {
    if (status != 0) {
        fputs("libsodium: an operation failed\n", stderr);
        exit(1);
    }
}

static void absorb(const unsigned char *bytes, size_t size) {
    check(crypto_generichash(key, KEY, bytes, size, key, KEY));
}

static void encrypt_and_decrypt(void) {
    check(crypto_aead_chacha20poly1305_ietf_encrypt(sealed, NULL, message, MESSAGE, NULL, 0, NULL,
                                                    nonce, key));
    check(crypto_aead_chacha20poly1305_ietf_decrypt(message, NULL, NULL, sealed, sizeof sealed,
                                                    NULL, 0, nonce, key));
    absorb(sealed + MESSAGE, TAG);
    check(crypto_secretbox_easy(sealed, message, MESSAGE, nonce, key));
    check(crypto_secretbox_open_easy(message, sealed, sizeof sealed, nonce, key));
    absorb(sealed, sizeof sealed);
}

static void hash(void) {
    unsigned char digest[crypto_hash_sha512_BYTES];
    check(crypto_hash_sha256(digest, sealed, MESSAGE / 2));
    absorb(digest, crypto_hash_sha256_BYTES);
    check(crypto_hash_sha512(digest, sealed, MESSAGE / 2));
    absorb(digest, sizeof digest);
}

static void sign_and_agree(void) {
    unsigned char public_key[crypto_sign_PUBLICKEYBYTES];
    unsigned char secret_key[crypto_sign_SECRETKEYBYTES];
    unsigned char signature[crypto_sign_BYTES];
    unsigned char shared[crypto_scalarmult_BYTES];
    check(crypto_sign_ed25519_seed_keypair(public_key, secret_key, key));
    check(crypto_sign_ed25519_detached(signature, NULL, key, KEY, secret_key));
    check(crypto_sign_ed25519_verify_detached(signature, key, KEY, public_key));
    absorb(signature, sizeof signature);
    check(crypto_scalarmult_curve25519_base(public_key, secret_key));
    check(crypto_scalarmult_curve25519(shared, key, public_key));
    absorb(shared, sizeof shared);
}

static void stretch_password(void) {
    enum { PASSES = 2, MEMORY = 256 * 1024 };
    unsigned char stretched[KEY];
    check(crypto_pwhash_argon2id(stretched, KEY, (const char *)key, KEY, nonce, PASSES, MEMORY,
                                 crypto_pwhash_ALG_ARGON2ID13));
    absorb(stretched, KEY);
}

int main(int argc, char **argv) {
    check(sodium_init());
    for (long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0; rounds > 0; rounds--) {
        encrypt_and_decrypt();
        hash();
        sign_and_agree();
        stretch_password();
    }
    char text[2 * KEY + 1];
    puts(sodium_bin2hex(text, sizeof text, key, KEY));
    return 0;
}
