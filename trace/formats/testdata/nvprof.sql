-- A database of nvprof with the columns that are read: process 40, its thread 41.
PRAGMA page_size = 512;
CREATE TABLE StringTable (_id_ INTEGER PRIMARY KEY, value TEXT);
INSERT INTO StringTable VALUES (0, '(null)'), (1, '_Z5scalePfi'), (2, 'frame'), (3, 'Tesla V100'), (4, 'app --password canary'), (5, 'upload'), (6, 'worker');

-- The callback ids are cudaLaunchKernel, cudaMemcpyAsync, cudaEventRecord, cudaEventSynchronize and one from the future.
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (_id_ INTEGER PRIMARY KEY, cbid, start, end, processId, threadId, correlationId, returnValue);
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (1, 211, 110, 115, 40, 41, 1, 0), (2, 41, 116, 118, 40, 41, 2, 0),
  (3, 135, 119, 120, 40, 41, 3, 0), (4, 137, 121, 160, 40, 41, 4, 0), (5, 9999, 161, 162, 40, 41, 5, 2);
CREATE TABLE CUPTI_ACTIVITY_KIND_DRIVER (_id_ INTEGER PRIMARY KEY, cbid, start, end, processId, threadId, correlationId, returnValue);
INSERT INTO CUPTI_ACTIVITY_KIND_DRIVER VALUES (1, 1, 101, 102, 40, 41, 6, 0);

CREATE TABLE CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL (start, end, deviceId, contextId, streamId, correlationId, name, gridX, blockX);
INSERT INTO CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL VALUES (130, 140, 0, 1, 7, 1, 1, 8, 256);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (copyKind, srcKind, dstKind, bytes, start, end, deviceId, contextId, streamId, correlationId, runtimeCorrelationId);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (1, 2, 3, 512, 141, 150, 0, 1, 14, 77, 2);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMSET (bytes, start, end, deviceId, contextId, streamId, correlationId);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMSET VALUES (8, 0, 0, 0, 1, 7, 9);

CREATE TABLE CUPTI_ACTIVITY_KIND_CUDA_EVENT (correlationId, contextId, streamId, eventId);
INSERT INTO CUPTI_ACTIVITY_KIND_CUDA_EVENT VALUES (3, 1, 14, 6);
CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION (correlationId, contextId, streamId, cudaEventId);
INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION VALUES (4, 1, -1, 6);

-- An object is a process and thread, or a device, context and stream, in 32 bits each.
CREATE TABLE CUPTI_ACTIVITY_KIND_MARKER (flags, timestamp, id, objectId, name);
INSERT INTO CUPTI_ACTIVITY_KIND_MARKER VALUES (4, 170, 1, x'2800000029000000', 0), (2, 100, 1, x'2800000029000000', 2), (2, 165, 2, x'2800000029000000', 2);
CREATE TABLE CUPTI_ACTIVITY_KIND_NAME (objectKind, objectId, name);
INSERT INTO CUPTI_ACTIVITY_KIND_NAME VALUES (1, x'28000000', 4), (2, x'2800000029000000', 6), (5, x'00000000010000000e000000', 5);

CREATE TABLE CUPTI_ACTIVITY_KIND_CONTEXT (contextId, deviceId, nullStreamId);
INSERT INTO CUPTI_ACTIVITY_KIND_CONTEXT VALUES (1, 0, 7);
CREATE TABLE CUPTI_ACTIVITY_KIND_STREAM (contextId, streamId, flag);
INSERT INTO CUPTI_ACTIVITY_KIND_STREAM VALUES (1, 14, 1);
CREATE TABLE CUPTI_ACTIVITY_KIND_DEVICE (id, name, uuid, numMultiprocessors, maxWarpsPerMultiprocessor);
INSERT INTO CUPTI_ACTIVITY_KIND_DEVICE VALUES (0, 3, x'00112233445566778899aabbccddeeff', 80, 64);
