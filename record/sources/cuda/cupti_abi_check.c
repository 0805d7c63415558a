/* Fails to compile if cupti_abi.h disagrees with the installed toolkit. */
#include <cupti.h>

#include "record/sources/cuda/cupti_abi.h"

#if CUPTI_API_VERSION >= 18

#define SAME_VALUE(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #ours)
#define SAME_PLACE(our_type, ours, their_type, theirs)                                             \
	SAME_VALUE(offsetof(struct our_type, ours), offsetof(their_type, theirs))

#if CUPTI_API_VERSION >= 130000
typedef CUpti_ActivityKernel10 their_kernel;
typedef CUpti_ActivityMemcpy6 their_copy;
typedef CUpti_ActivityUnifiedMemoryCounter3 their_migration;
typedef CUpti_ActivityDevice5 their_device;
#else
typedef CUpti_ActivityKernel9 their_kernel;
typedef CUpti_ActivityMemcpy5 their_copy;
typedef CUpti_ActivityUnifiedMemoryCounter2 their_migration;
typedef CUpti_ActivityDevice4 their_device;
#endif

SAME_VALUE(RESULT_ALREADY_SUBSCRIBED, CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
SAME_VALUE(FAULT_ADDRESS, CUDA_ERROR_ILLEGAL_ADDRESS);
SAME_VALUE(FAULT_TIMEOUT, CUDA_ERROR_LAUNCH_TIMEOUT);
SAME_VALUE(FAULT_ASSERT, CUDA_ERROR_ASSERT);
SAME_VALUE(FAULT_STACK, CUDA_ERROR_HARDWARE_STACK_ERROR);
SAME_VALUE(FAULT_LAUNCH, CUDA_ERROR_LAUNCH_FAILED);
SAME_VALUE(DOMAIN_DRIVER, CUPTI_CB_DOMAIN_DRIVER_API);
SAME_VALUE(DOMAIN_RESOURCE, CUPTI_CB_DOMAIN_RESOURCE);
SAME_VALUE(RESOURCE_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
SAME_VALUE(RESOURCE_CONTEXT_ENDING, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
SAME_VALUE(SITE_ENTER, CUPTI_API_ENTER);
SAME_VALUE(FLUSH_FORCED, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
SAME_VALUE(MEMORY_PAGEABLE, CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE);
SAME_VALUE(SCOPE_ALL_DEVICES, CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES);
SAME_VALUE(MIGRATION_TO_DEVICE, CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD);
SAME_VALUE(MIGRATION_TO_HOST, CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH);
SAME_VALUE(MIGRATION_BETWEEN_DEVICES,
           CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD);

SAME_VALUE(ACTIVITY_COPY, CUPTI_ACTIVITY_KIND_MEMCPY);
SAME_VALUE(ACTIVITY_MEMSET, CUPTI_ACTIVITY_KIND_MEMSET);
SAME_VALUE(ACTIVITY_DEVICE, CUPTI_ACTIVITY_KIND_DEVICE);
SAME_VALUE(ACTIVITY_KERNEL, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
SAME_VALUE(ACTIVITY_PEER_COPY, CUPTI_ACTIVITY_KIND_MEMCPY2);
SAME_VALUE(ACTIVITY_MIGRATION, CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);

SAME_VALUE(TRANSFER_HOST_TO_DEVICE, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD);
SAME_VALUE(TRANSFER_DEVICE_TO_HOST, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH);
SAME_VALUE(TRANSFER_HOST_TO_ARRAY, CUPTI_ACTIVITY_MEMCPY_KIND_HTOA);
SAME_VALUE(TRANSFER_ARRAY_TO_HOST, CUPTI_ACTIVITY_MEMCPY_KIND_ATOH);
SAME_VALUE(TRANSFER_HOST_TO_HOST, CUPTI_ACTIVITY_MEMCPY_KIND_HTOH);
SAME_VALUE(TRANSFER_PEER_TO_PEER, CUPTI_ACTIVITY_MEMCPY_KIND_PTOP);

SAME_PLACE(driver_call, parameters, CUpti_CallbackData, functionParams);
SAME_PLACE(driver_call, result, CUpti_CallbackData, functionReturnValue);
SAME_PLACE(driver_call, scratch, CUpti_CallbackData, correlationData);
SAME_PLACE(driver_call, correlation, CUpti_CallbackData, correlationId);
SAME_PLACE(launch_parameters, grid, cuLaunchKernel_params, gridDimX);
SAME_PLACE(launch_parameters, block, cuLaunchKernel_params, blockDimX);

SAME_PLACE(kernel_record, registers, their_kernel, registersPerThread);
SAME_PLACE(kernel_record, start, their_kernel, start);
SAME_PLACE(kernel_record, device, their_kernel, deviceId);
SAME_PLACE(kernel_record, stream, their_kernel, streamId);
SAME_PLACE(kernel_record, grid, their_kernel, gridX);
SAME_PLACE(kernel_record, block, their_kernel, blockX);
SAME_PLACE(kernel_record, dynamic_shared, their_kernel, dynamicSharedMemory);
SAME_PLACE(kernel_record, correlation, their_kernel, correlationId);
SAME_PLACE(kernel_record, name, their_kernel, name);

SAME_PLACE(transfer_record, transfer, their_copy, copyKind);
SAME_PLACE(transfer_record, target_memory, their_copy, dstKind);
SAME_PLACE(transfer_record, bytes, their_copy, bytes);
SAME_PLACE(transfer_record, correlation, their_copy, correlationId);
SAME_PLACE(transfer_record, bytes, CUpti_ActivityMemset4, bytes);
SAME_PLACE(transfer_record, correlation, CUpti_ActivityMemset4, correlationId);
SAME_PLACE(peer_copy_record, common.stream, CUpti_ActivityMemcpyPtoP4, streamId);
SAME_PLACE(peer_copy_record, correlation, CUpti_ActivityMemcpyPtoP4, correlationId);

SAME_PLACE(migration_record, bytes, their_migration, value);
SAME_PLACE(migration_record, address, their_migration, address);
SAME_PLACE(migration_record, target, their_migration, dstId);
SAME_PLACE(migration_setting, enable, CUpti_ActivityUnifiedMemoryCounterConfig, enable);
SAME_VALUE(sizeof(struct migration_setting), sizeof(CUpti_ActivityUnifiedMemoryCounterConfig));

SAME_PLACE(device_record, id, their_device, id);
SAME_PLACE(device_record, uuid, their_device, uuid);
SAME_PLACE(device_record, name, their_device, name);

#endif
