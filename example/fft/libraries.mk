fft_PACKAGES = libnetpbm-dev libpng-dev libjpeg-dev libexif-dev
fft_LIBS = -lnetpbm -lpng -ljpeg -lexif
