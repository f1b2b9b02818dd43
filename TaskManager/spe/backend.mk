spe_PACKAGES = libnuma-dev
spe_LIBS = -lnuma
