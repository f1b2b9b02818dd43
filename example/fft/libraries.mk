fft_PACKAGES = libnetpbm-dev libpng-dev libjpeg-dev
fft_LIBS = -lnetpbm -lpng -ljpeg
