cholesky_PACKAGES = libopenblas-dev liblapacke-dev
cholesky_LIBS = -llapacke -lopenblas
