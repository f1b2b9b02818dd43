gpu_FLAGS = -DCL_TARGET_OPENCL_VERSION=120
gpu_PACKAGES = ocl-icd-opencl-dev
gpu_LIBS = -lOpenCL
gpu_FOLDERS = device/source device/kernels
