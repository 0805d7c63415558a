/*
 * Fails to compile if cupti_abi.h or profiling_abi.h disagrees with the installed toolkit. The
 * header of the cuptiProfilerHost functions is C++, so only the checks on a GPU cover those.
 */
#include <cupti.h>
#include <cupti_pcsampling.h>
#include <cupti_profiler_target.h>

#include "record/sources/cuda/cupti_abi.h"
#include "record/sources/cuda/profiling_abi.h"

#if CUPTI_API_VERSION >= 18

#define SAME_VALUE(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #ours)
#define SAME_PLACE(our_type, ours, their_type, theirs)                                             \
	SAME_VALUE(offsetof(struct our_type, ours), offsetof(their_type, theirs))

#if CUPTI_API_VERSION >= 130000
typedef CUpti_ActivityKernel10 their_kernel;
typedef CUpti_ActivityMemcpy6 their_copy;
typedef CUpti_ActivityUnifiedMemoryCounter3 their_migration;
typedef CUpti_ActivityDevice5 their_device;
typedef CUpti_ActivityJit2 their_jit;
#else
typedef CUpti_ActivityKernel9 their_kernel;
typedef CUpti_ActivityMemcpy5 their_copy;
typedef CUpti_ActivityUnifiedMemoryCounter2 their_migration;
typedef CUpti_ActivityDevice4 their_device;
typedef CUpti_ActivityJit their_jit;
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
SAME_PLACE(migration_record, cause, their_migration, flags);
SAME_VALUE(CAUSE_PREFETCH_CALL, CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_USER);
SAME_VALUE(CAUSE_EVICTION, CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_EVICTION);
SAME_PLACE(migration_setting, enable, CUpti_ActivityUnifiedMemoryCounterConfig, enable);
SAME_VALUE(sizeof(struct migration_setting), sizeof(CUpti_ActivityUnifiedMemoryCounterConfig));

SAME_VALUE(ACTIVITY_JIT, CUPTI_ACTIVITY_KIND_JIT);
SAME_VALUE(JIT_CACHE_STORE, CUPTI_ACTIVITY_JIT_OPERATION_CACHE_STORE);
SAME_VALUE(JIT_COMPILE, CUPTI_ACTIVITY_JIT_OPERATION_COMPILE);
SAME_PLACE(jit_record, operation, their_jit, jitOperationType);
SAME_PLACE(jit_record, start, their_jit, start);
SAME_PLACE(jit_record, cache_file, their_jit, cachePath);

SAME_PLACE(device_record, id, their_device, id);
SAME_PLACE(device_record, uuid, their_device, uuid);
SAME_PLACE(device_record, is_visible, their_device, isCudaVisible);
SAME_PLACE(device_record, is_partition, their_device, isMigEnabled);
SAME_PLACE(device_record, partition_uuid, their_device, migUuid);
SAME_PLACE(device_record, name, their_device, name);
SAME_PLACE(device_record, kilohertz, their_device, coreClockRate);
SAME_PLACE(device_record, multiprocessors, their_device, numMultiprocessors);
SAME_PLACE(device_record, warps, their_device, maxWarpsPerMultiprocessor);
SAME_PLACE(device_record, registers, their_device, maxRegistersPerMultiprocessor);
SAME_PLACE(device_record, major, their_device, computeCapabilityMajor);
SAME_PLACE(kernel_record, shared_carveout, their_kernel, sharedMemoryExecuted);

SAME_VALUE(RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_LOADED);
SAME_VALUE(RESOURCE_MODULE_ENDING, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING);
SAME_PLACE(resource_data, module, CUpti_ResourceData, resourceDescriptor);
SAME_PLACE(module_data, cubin, CUpti_ModuleResourceData, pCubin);

#define SAME_SIZE(ours, theirs) SAME_VALUE(sizeof(struct ours), theirs)

SAME_VALUE(RESULT_OUT_OF_MEMORY, CUPTI_ERROR_OUT_OF_MEMORY);
SAME_VALUE(RESULT_BUSY, CUPTI_ERROR_HARDWARE_BUSY);
SAME_VALUE(RESULT_NO_PRIVILEGE, CUPTI_ERROR_INSUFFICIENT_PRIVILEGES);
SAME_VALUE(PC_PERIOD, CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD);
SAME_VALUE(PC_REASONS, CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_STALL_REASON);
SAME_VALUE(PC_HARDWARE_BUFFER, CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_HARDWARE_BUFFER_SIZE);
SAME_VALUE(PC_MODE, CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_COLLECTION_MODE);
SAME_VALUE(PC_EXPLICIT_START, CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_ENABLE_START_STOP_CONTROL);
SAME_VALUE(PC_DATA_BUFFER, CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER);
SAME_VALUE(PC_WORKER_SLEEP,
           CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_WORKER_THREAD_PERIODIC_SLEEP_SPAN);
SAME_SIZE(checksum_call, CUpti_GetCubinCrcParamsSize);
SAME_SIZE(subject_call, CUpti_PCSamplingEnableParamsSize);
SAME_SIZE(word_call, CUpti_PCSamplingGetDataParamsSize);
SAME_SIZE(buffer_call, CUpti_PCSamplingConfigurationInfoParamsSize);
SAME_SIZE(buffer_call, CUpti_Profiler_GetCounterAvailability_Params_STRUCT_SIZE);
SAME_SIZE(pc_reasons_call, CUpti_PCSamplingGetStallReasonsParamsSize);
SAME_SIZE(pc_setting, sizeof(CUpti_PCSamplingConfigurationInfo));
SAME_PLACE(pc_entry, function, CUpti_PCSamplingPCData, functionName);
SAME_PLACE(pc_entry, stalls, CUpti_PCSamplingPCData, stallReason);
SAME_PLACE(pc_data, unplaced, CUpti_PCSamplingData, nonUsrKernelsTotalSamples);

#if CUPTI_API_VERSION >= 130000
#include <cupti_pmsampling.h>

SAME_PLACE(batch_copy_record, copies, their_copy, copyCount);
SAME_VALUE(DEVICE_USES_MPS, CU_DEVICE_ATTRIBUTE_MPS_ENABLED);
SAME_VALUE(TRIGGER_CYCLES, CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL);
SAME_VALUE(DECODE_IMAGE_FULL, CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL);
SAME_VALUE(DECODE_CALL_SIZE, CUpti_PmSampling_DecodeData_Params_STRUCT_SIZE);
SAME_SIZE(pc_entry, sizeof(CUpti_PCSamplingPCData));
SAME_SIZE(pc_data, sizeof(CUpti_PCSamplingData));
SAME_SIZE(pm_configure_call, CUpti_PmSampling_SetConfig_Params_STRUCT_SIZE);
SAME_SIZE(pm_image_size_call, CUpti_PmSampling_GetCounterDataSize_Params_STRUCT_SIZE);
SAME_SIZE(pm_count_call, CUpti_PmSampling_GetCounterDataInfo_Params_STRUCT_SIZE);
SAME_SIZE(pm_times_call, CUpti_PmSampling_CounterData_GetSampleInfo_Params_STRUCT_SIZE);
#endif

#endif
