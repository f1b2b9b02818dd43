neuron_PACKAGES = libpng-dev
neuron_LIBS = -lpng
