libwebp.package := libwebp
libwebp.root := $(SOURCES)/libwebp
libwebp.sources := examples/cwebp.c examples/example_util.c src/demux/demux.c \
	$(patsubst %,imageio/%.c,image_dec imageio_util jpegdec metadata pngdec pnmdec tiffdec webpdec) \
	$(patsubst %,sharpyuv/sharpyuv%.c,_csp _dsp _gamma) sharpyuv/sharpyuv.c \
	$(patsubst %,src/dec/%_dec.c,alpha buffer frame idec io quant tree vp8 vp8l webp) \
	$(patsubst %,src/enc/%_enc.c,alpha analysis backward_references backward_references_cost config \
		cost filter frame histogram iterator near_lossless picture picture_csp picture_psnr \
		picture_rescale picture_tools predictor quant syntax token tree vp8l webp) \
	$(patsubst %,src/dsp/%.c,alpha_processing cost cpu dec dec_clip_tables enc filters lossless \
		lossless_enc rescaler ssim upsampling yuv) \
	$(patsubst %,src/utils/%_utils.c,bit_reader bit_writer color_cache filters huffman \
		huffman_encode quant_levels quant_levels_dec random rescaler thread) src/utils/utils.c
libwebp.vectorised := alpha_processing cost dec enc filters lossless lossless_enc rescaler \
	upsampling yuv
libwebp.sse41 := $(patsubst %,src/dsp/%_sse41.c,$(filter-out cost filters rescaler, \
	$(libwebp.vectorised)))
libwebp.sources.x86_64 := $(patsubst %,src/dsp/%_sse2.c,$(libwebp.vectorised) ssim) \
	$(libwebp.sse41) sharpyuv/sharpyuv_sse2.c
libwebp.sources.aarch64 := $(libwebp.vectorised:%=src/dsp/%_neon.c) sharpyuv/sharpyuv_neon.c
# The encoder weighs its choices in floating point, so fused multiply-adds could change its output.
libwebp.flags := -DNDEBUG -ffp-contract=off -I$(libwebp.root) -I$(libwebp.root)/src
libwebp.flags.x86_64 := -DWEBP_HAVE_SSE41
libwebp.flags.threads := -DWEBP_USE_THREAD
$(foreach file,$(libwebp.sse41),$(eval libwebp.flags.$(file) := -msse4.1))
