// `kissfft [WAV]...` prints sums over the spectra of each 16-bit stereo sound. KISS FFT's own tool
// transforms each sample once, so it spends its time reading and writing.
#include <kiss_fft.h>
#include <kiss_fftnd.h>
#include <kiss_fftr.h>
#include <stdint.h>
#include <stdio.h>

enum { WAV_HEADER = 44, SIDE = 96, BLOCK = SIDE * SIDE, HOP = 256 };

static kiss_fft_cpx stereo[BLOCK];
static kiss_fft_scalar mono[BLOCK];
static kiss_fft_cpx spectrum[BLOCK];

static int read_block(FILE *file) {
    static int16_t frames[BLOCK][2];
    if (fread(frames, sizeof frames, 1, file) != 1)
        return 0;
    for (int i = 0; i < BLOCK; i++) {
        stereo[i] = (kiss_fft_cpx){frames[i][0], frames[i][1]};
        mono[i] = stereo[i].r + stereo[i].i;
    }
    return 1;
}

// The power of the spectrum, weighted by frequency.
static double moment(int bins) {
    double sum = 0;
    for (int i = 0; i < bins; i++)
        sum += (double)i * (spectrum[i].r * spectrum[i].r + spectrum[i].i * spectrum[i].i);
    return sum;
}

static void analyse(FILE *file) {
    // Between them, the sizes use the butterflies of radix 2, 3, 4 and 5, and the general one.
    enum { REAL_SIZE = 2048, COMPLEX_SIZE = 2 * 3 * 4 * 5 * 7 };
    kiss_fftr_cfg real = kiss_fftr_alloc(REAL_SIZE, 0, NULL, NULL);
    kiss_fft_cfg mixed = kiss_fft_alloc(COMPLEX_SIZE, 0, NULL, NULL);
    kiss_fftnd_cfg square = kiss_fftnd_alloc((int[]){SIDE, SIDE}, 2, 0, NULL, NULL);
    while (read_block(file)) {
        double real_sum = 0;
        double mixed_sum = 0;
        for (int start = 0; start + REAL_SIZE <= BLOCK; start += HOP) {
            kiss_fftr(real, mono + start, spectrum);
            real_sum += moment(REAL_SIZE / 2);
            kiss_fft(mixed, stereo + start, spectrum);
            mixed_sum += moment(COMPLEX_SIZE);
        }
        kiss_fftnd(square, stereo, spectrum);
        printf("%.6g %.6g %.6g\n", real_sum, mixed_sum, moment(BLOCK));
    }
    kiss_fft_free(real);
    kiss_fft_free(mixed);
    kiss_fft_free(square);
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");
        if (!file || fseek(file, WAV_HEADER, SEEK_SET) != 0) {
            perror(argv[i]);
            exit(1);
        }
        analyse(file);
        fclose(file);
    }
    return 0;
}
