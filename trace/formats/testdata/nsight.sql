-- An export of Nsight Systems with the columns that are read: process 1, its threads 2 and 3.
-- A global id is pid << 24 | tid.
PRAGMA page_size = 512;
CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO StringIds VALUES (1, 'cudaLaunchKernel_v7000'), (2, 'cuLaunchKernel'), (3, 'scale(float*)'), (4, 'cudaMemcpyAsync_ptsz_v7000'),
  (5, 'cudaEventRecord_v3020'), (6, 'cudaStreamWaitEvent_v3020'), (7, 'cudaDeviceSynchronize_v3020'), (8, 'cudaGraphLaunch_v10000'),
  (9, 'frame'), (10, 'poll'), (11, 'nvEncEncodePicture'), (12, 'cuvidDecodePicture'), (13, 'cublasSgemm'), (14, 'decoder'),
  (15, '/usr/lib/libcuda.so.1'), (16, '/usr/lib/libcublas.so.12'), (17, '/opt/app'), (18, 'helper'), (19, 'main'),
  (20, 'PASSWORD=canary');

CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId, nameId, returnValue, callchainId);
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES
  (110, 118, 0x1000002, 1, 1, 0, 1), (112, 116, 0x1000002, 1, 2, 0, NULL),
  (120, 121, 0x1000002, 2, 5, 0, NULL), (122, 123, 0x1000002, 3, 5, 0, NULL), (124, 125, 0x1000002, 4, 6, 0, NULL),
  (126, 127, 0x1000002, 5, 4, 0, NULL), (128, 129, 0x1000002, 6, 8, 0, NULL), (130, 190, 0x1000002, 7, 7, 700, NULL);

CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, deviceId, contextId, streamId, correlationId, globalPid, demangledName,
  registersPerThread, gridX, gridY, gridZ, blockX, blockY, blockZ, staticSharedMemory, dynamicSharedMemory);
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (140, 150, 0, 1, 7, 1, 0x1000000, 3, 16, 8, 1, 1, 256, 1, 1, 100, 28);

CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, end, deviceId, contextId, streamId, correlationId, globalPid, bytes, copyKind, srcKind, dstKind);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (151, 160, 0, 1, 14, 5, 0x1000000, 512, 2, 2, 0), (141, 142, 0, 0, 0, NULL, 0x1000000, 4096, 11, NULL, NULL);

CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE (start, end, deviceId, contextId, streamId, correlationId, globalPid, graphId);
INSERT INTO CUPTI_ACTIVITY_KIND_GRAPH_TRACE VALUES (161, 180, 0, 1, 15, 6, 0x1000000, 2);

CREATE TABLE CUPTI_ACTIVITY_KIND_CUDA_EVENT (deviceId, contextId, streamId, correlationId, globalPid, eventId, eventSyncId);
INSERT INTO CUPTI_ACTIVITY_KIND_CUDA_EVENT VALUES (0, 1, 7, 2, 0x1000000, 9, 1), (0, 1, 7, 3, 0x1000000, 9, 2);

-- Both rows claim to be of one syncType, as in real files.
CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION (deviceId, contextId, streamId, correlationId, globalPid, syncType, eventId, eventSyncId);
INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION VALUES (0, 1, 14, 4, 0x1000000, 1, 9, 1), (0, 1, 4294967295, 7, 0x1000000, 1, 4294967295, 4294967295);

CREATE TABLE NVTX_EVENTS (start, end, eventType, text, globalTid, textId);
INSERT INTO NVTX_EVENTS VALUES (100, 200, 59, NULL, 0x1000002, 9), (105, NULL, 34, 'ready', 0x1000002, NULL),
  (1, NULL, 39, 'encoder', 0x1000002, NULL), (2, NULL, 75, 'a domain', 0x1000002, NULL);

CREATE TABLE OSRT_API (start, end, globalTid, nameId);
INSERT INTO OSRT_API VALUES (101, 170, 0x1000003, 10), (3, 3, 0x1000003, 10);
CREATE TABLE NVVIDEO_ENCODER_API (start, end, globalTid, nameId);
INSERT INTO NVVIDEO_ENCODER_API VALUES (191, 195, 0x1000002, 11);
CREATE TABLE NVVIDEO_DECODER_API (start, end, globalTid, nameId);
INSERT INTO NVVIDEO_DECODER_API VALUES (171, 175, 0x1000003, 12);
CREATE TABLE CUBLAS_EVENTS (start, end, globalTid, nameId);
INSERT INTO CUBLAS_EVENTS VALUES (109, 119, 0x1000002, 13);

CREATE TABLE CUDA_CALLCHAINS (id, symbol, module, unresolved, stackDepth);
INSERT INTO CUDA_CALLCHAINS VALUES (1, 19, 17, 0, 3), (1, 2, 15, 0, 0), (1, 18, 16, 0, 1), (1, 13, 16, 0, 2);
CREATE TABLE SCHED_EVENTS (start, isSchedIn, globalTid);
INSERT INTO SCHED_EVENTS VALUES (100, 1, 0x1000002), (135, 0, 0x1000002), (185, 1, 0x1000002);
CREATE TABLE ThreadNames (nameId, globalTid);
INSERT INTO ThreadNames VALUES (14, 0x1000002), (14, 0x1000003), (14, 0x5000005);
CREATE TABLE PROCESSES (pid, name);
INSERT INTO PROCESSES VALUES (1, 'app'), (5, 'sshd');

CREATE TABLE TARGET_INFO_GPU (id, cuDevice, name, uuid, smCount, maxWarpsPerSm, maxBlocksPerSm, maxRegistersPerSm, maxShmemPerSm);
INSERT INTO TARGET_INFO_GPU VALUES (0, 1, 'Unused', NULL, 1, 1, 1, 1, 1), (1, 0, 'NVIDIA L4', 'ab-cd', 58, 48, 24, 65536, 102400);
CREATE TABLE TARGET_INFO_CUDA_CONTEXT_INFO (processId, contextId, nullStreamId);
INSERT INTO TARGET_INFO_CUDA_CONTEXT_INFO VALUES (1, 1, 15);
CREATE TABLE TARGET_INFO_CUDA_STREAM (processId, contextId, streamId, flag);
INSERT INTO TARGET_INFO_CUDA_STREAM VALUES (1, 1, 7, 1), (1, 1, 14, 2);
CREATE TABLE TARGET_INFO_NVTX_CUDA_STREAM (name, processId, deviceId, contextId, streamId);
INSERT INTO TARGET_INFO_NVTX_CUDA_STREAM VALUES ('download', 1, 0, 1, 14);

CREATE TABLE TARGET_INFO_SYSTEM_ENV (name, value);
INSERT INTO TARGET_INFO_SYSTEM_ENV VALUES ('Hostname', 'node-3'), ('NvDriverVersion', '52510517'), ('CudaDriverVersion', '12000'),
  ('DeviceEnvironment', 'PASSWORD=canary');
CREATE TABLE META_DATA_CAPTURE (name, value);
INSERT INTO META_DATA_CAPTURE VALUES ('PROCESS_0:COMMAND', './app'), ('PROCESS_0:ARGUMENT_0', '--token'), ('PROCESS_0:ARGUMENT_1', 'canary'),
  ('PROCESS_0:ENVIRONMENT_VARIABLE', 'PASSWORD=canary'), ('EXPORT_PRODUCT_VERSION', '2025.3.1');
CREATE TABLE TARGET_INFO_SESSION_START_TIME (utcEpochNs);
INSERT INTO TARGET_INFO_SESSION_START_TIME VALUES (1700000000000000000);
