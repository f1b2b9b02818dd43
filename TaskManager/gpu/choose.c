#include "gpu/gpu.h"

#include <CL/cl_ext.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PLATFORMS = 16, MAX_CANDIDATES = 64 };

struct candidates {
    cl_uint count;
    cl_int error; /* of a platform that was passed over */
    cl_device_id ids[MAX_CANDIDATES];
};

/* GPUs come first. A platform that fails is passed over, so that one broken driver hides no other. */
static void list_devices(const cl_platform_id *platforms, cl_uint platform_count, struct candidates *found) {
    static const cl_device_type kinds[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ACCELERATOR,
                                           CL_DEVICE_TYPE_CPU};
    for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds; kind++) {
        for (cl_uint i = 0; i < platform_count && found->count < MAX_CANDIDATES; i++) {
            cl_uint room = MAX_CANDIDATES - found->count, count = 0;
            cl_int error = clGetDeviceIDs(platforms[i], kinds[kind], room, found->ids + found->count, &count);
            if (error == CL_SUCCESS)
                found->count += count < room ? count : room;
            else if (error != CL_DEVICE_NOT_FOUND)
                found->error = error;
        }
    }
}

static ce_status find_wanted(const struct candidates *candidates, const char *wanted, cl_device_id *id) {
    char *end = NULL;
    unsigned long number = strtoul(wanted, &end, 10);
    bool is_number = end != wanted && !*end && number < candidates->count;
    char list[ERROR_BYTES] = "";
    for (cl_uint i = 0; i < candidates->count; i++) {
        char name[256] = "";
        *id = candidates->ids[i];
        clGetDeviceInfo(*id, CL_DEVICE_NAME, sizeof name - 1, name, NULL);
        /* A short number is a position; a longer one, such as 4090, is part of a name. */
        if (is_number ? number == i : (*end || end - wanted > 2) && strcasestr(name, wanted))
            return CE_OK;
        snprintf(list + strlen(list), sizeof list - strlen(list), "%s%u: %s", i ? ", " : "", i, name);
    }
    return error_set(CE_ERR_BACKEND, "no OpenCL device matches '%s' (CERIA_DEVICE); there are %s", wanted,
                     list);
}

static ce_status find_listed(const struct candidates *candidates, const char *list, cl_device_id *ids,
                             int *count) {
    for (*count = 0; *list; ++*count) {
        char wanted[256];
        size_t length = strcspn(list, ",");
        snprintf(wanted, sizeof wanted, "%.*s", (int)ce_least_((int64_t)length, sizeof wanted - 1), list);
        list += length + (list[length] == ',');
        if (*count == MAX_DEVICES)
            return error_set(CE_ERR_USAGE, "CERIA_DEVICE lists more than %d devices", MAX_DEVICES);
        ce_status status = find_wanted(candidates, wanted, &ids[*count]);
        if (status != CE_OK)
            return status;
    }
    return CE_OK;
}

/* Leaves out the devices that are too old. If all are, the first stays, to be refused by name. */
static void drop_old_devices(struct candidates *candidates) {
    cl_uint kept = 0;
    for (cl_uint i = 0; i < candidates->count; i++) {
        char version[1024] = "";
        clGetDeviceInfo(candidates->ids[i], CL_DEVICE_VERSION, sizeof version - 1, version, NULL);
        if (gpu_version_is_enough(version))
            candidates->ids[kept++] = candidates->ids[i];
    }
    candidates->count = kept ? kept : 1;
}

ce_status gpu_choose(const char *wanted, cl_device_id ids[MAX_DEVICES], int *chosen) {
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    cl_int error = clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    if (error != CL_SUCCESS && error != CL_PLATFORM_NOT_FOUND_KHR)
        return gpu_check(error, "clGetPlatformIDs");
    struct candidates candidates = {0};
    if (error == CL_SUCCESS)
        list_devices(platforms, count < MAX_PLATFORMS ? count : MAX_PLATFORMS, &candidates);
    if (candidates.count == 0 && candidates.error != CL_SUCCESS)
        return gpu_check(candidates.error, "clGetDeviceIDs");
    if (candidates.count == 0 && error == CL_SUCCESS && count > 0)
        return error_set(CE_ERR_BACKEND,
                         "there is no OpenCL device, though there is a driver; it may lack access to the GPU "
                         "or, if it is PoCL, a writable folder in HOME or POCL_CACHE_DIR");
    if (candidates.count == 0)
        return error_set(
            CE_ERR_BACKEND,
            "there is no OpenCL device; install the GPU's driver, or pocl-opencl-icd to use the CPU");
    bool wants_all = wanted && strcmp(wanted, "all") == 0;
    if (wanted && *wanted && !wants_all)
        return find_listed(&candidates, wanted, ids, chosen);
    drop_old_devices(&candidates);
    *chosen = wants_all ? (int)ce_least_(candidates.count, MAX_DEVICES) : 1;
    memcpy(ids, candidates.ids, (size_t)*chosen * sizeof(cl_device_id));
    return CE_OK;
}
