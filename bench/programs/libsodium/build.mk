libsodium.package := libsodium
libsodium.root := $(SOURCES)/libsodium/src/libsodium
libsodium.sources := $(patsubst %,sodium/%.c,codecs core runtime utils) \
	randombytes/randombytes.c randombytes/sysrandom/randombytes_sysrandom.c \
	$(patsubst %,crypto_%.c,aead/chacha20poly1305/sodium/aead_chacha20poly1305 \
		core/ed25519/ref10/ed25519_ref10 core/hsalsa20/ref2/core_hsalsa20_ref2 \
		core/salsa/ref/core_salsa_ref generichash/crypto_generichash \
		hash/sha256/cp/hash_sha256_cp hash/sha512/cp/hash_sha512_cp \
		secretbox/crypto_secretbox_easy verify/sodium/verify) \
	$(patsubst %,crypto_generichash/blake2b/ref/%.c,blake2b-compress-ref blake2b-ref \
		generichash_blake2b) \
	$(patsubst %,crypto_onetimeauth/poly1305/%.c,donna/poly1305_donna onetimeauth_poly1305) \
	$(patsubst %,crypto_pwhash/argon2/%.c,argon2 argon2-core argon2-encoding argon2-fill-block-ref \
		blake2b-long pwhash_argon2i pwhash_argon2id) \
	$(patsubst %,crypto_scalarmult/curve25519/%.c,ref10/x25519_ref10 scalarmult_curve25519) \
	$(patsubst %,crypto_sign/ed25519/%.c,ref10/keypair ref10/open ref10/sign) \
	$(patsubst %,crypto_stream/%.c,chacha20/ref/chacha20_ref chacha20/stream_chacha20 \
		salsa20/ref/salsa20_ref salsa20/stream_salsa20)
libsodium.driver := primitives.c
libsodium.flags := -fno-strict-aliasing -fno-strict-overflow -D_GNU_SOURCE -DCONFIGURED \
	-DNATIVE_LITTLE_ENDIAN $(addprefix -DHAVE_,INLINE_ASM POSIX_MEMALIGN WEAK_SYMBOLS) \
	$(addprefix -isystem ,$(libsodium.root)/include $(libsodium.root)/include/sodium \
		$(GENERATED)/libsodium $(GENERATED)/libsodium/sodium)
libsodium.flags.aarch64 := -DHAVE_TI_MODE
libsodium.flags.x86_64 := -DCPU_UNALIGNED_ACCESS $(addprefix -DHAVE_,TI_MODE CPUID AMD64_ASM AVX_ASM) \
	$(patsubst %,-DHAVE_%INTRIN_H,MM EMM PMM TMM SMM AVX AVX2 AVX512F)
libsodium.generated := $(GENERATED)/libsodium/sodium/version.h

# It chooses among these at run time.
libsodium.sources.x86_64 := crypto_onetimeauth/poly1305/sse2/poly1305_sse2.c \
	$(patsubst %,crypto_generichash/blake2b/ref/blake2b-compress-%.c,avx2 sse41 ssse3) \
	$(patsubst %,crypto_pwhash/argon2/argon2-fill-block-%.c,avx2 avx512f ssse3) \
	$(addprefix crypto_scalarmult/curve25519/sandy2x/,curve25519_sandy2x.c fe51_invert.c \
		fe_frombytes_sandy2x.c sandy2x.S) \
	$(patsubst %,crypto_stream/chacha20/dolbeau/chacha20_dolbeau-%.c,avx2 ssse3) \
	$(addprefix crypto_stream/salsa20/,xmm6/salsa20_xmm6-asm.S xmm6/salsa20_xmm6.c \
		xmm6int/salsa20_xmm6int-avx2.c)
$(foreach extension,avx2 avx512f sse4.1 ssse3, \
	$(foreach file,$(filter %-$(subst .,,$(extension)).c,$(libsodium.sources.x86_64)), \
		$(eval libsodium.flags.$(file) := -m$(extension))))

# Nothing here reads the version.
$(libsodium.generated): $(SOURCES)/libsodium/.fetched
	@mkdir -p $(@D)
	@sed 's/@[A-Z_]*@//' $(libsodium.root)/include/sodium/version.h.in >$@
