kissfft.package := kissfft
kissfft.root := $(SOURCES)/kissfft
kissfft.sources := kiss_fft.c kiss_fftnd.c kiss_fftr.c
kissfft.driver := spectra.c
# Fused multiply-adds would change its output.
kissfft.flags := -DNDEBUG -ffp-contract=off -isystem $(kissfft.root)
