package analysis

// library holds advice, by rule, for code that a kernel's name or its caller reveals.
type library struct {
	name string
	// clues are in lower case.
	clues []string
	// pervades marks a library that, if any kernel is its own, is behind the program's host calls too.
	pervades bool
	advice   map[string]Advice
}

func cpp(text, code string) Advice    { return Advice{Text: text, Code: code, Language: "cpp"} }
func python(text, code string) Advice { return Advice{Text: text, Code: code, Language: "python"} }

var nppContext = `NppStreamContext context = {};  // fill it once, from cudaGetDeviceProperties
context.hStream = stream;
nppiWarpAffine_8u_C3R_Ctx(/* ... */, context);`

// libraries lists wrappers before what they wrap, since the first match wins.
var libraries = []library{
	{name: "NVIDIA Optical Flow", clues: []string{"libnvidia-opticalflow", "nvofapi"}, advice: map[string]Advice{
		"default-stream": cpp("Optical Flow converts its input on the default stream unless it is given streams.",
			`api.nvOFSetIOCudaStreams(handle, input_stream, output_stream);`),
	}},
	{name: "NVENC", clues: []string{"convert_pl2bl", "libnvidia-encode", "nvencodeapi", "nvenc"}, advice: map[string]Advice{
		"default-stream": cpp("NVENC converts each frame with a kernel of its own, on the default stream unless you give it streams "+
			"(Video Codec SDK 9.1 on). The call takes pointers to CUstream. Optical Flow launches the same kernel: there, use nvOFSetIOCudaStreams.",
			`// Call NvEncSetIOCudaStreams once per encoder. The stream must outlive it.
CUstream stream = /* this camera's stream */;
api.nvEncSetIOCudaStreams(encoder, &stream, &stream);`),
		"alloc-in-loop": cpp("Allocate and register the encoder's input buffers once. NVENC can't register memory from cudaMallocAsync.",
			`cuMemAllocPitch(&frame, &pitch, width, height * 3 / 2, 16);  // once
api.nvEncRegisterResource(encoder, &resource);               // once
api.nvEncMapInputResource(encoder, &mapped);                 // per frame`),
	}},
	{name: "NVDEC", clues: []string{"libnvcuvid", "cuvid", "convertnv12bl", "convertp016bl"}, advice: map[string]Advice{
		"default-stream": cpp("NVDEC converts each mapped frame with a kernel of its own, on the default stream unless you name a stream.",
			`CUVIDPROCPARAMS params = {};
params.output_stream = stream;  // this camera's stream
cuvidMapVideoFrame(decoder, picture_index, &frame, &pitch, &params);`),
	}},
	{name: "PyTorch", clues: []string{"at::native", "aten::", "libtorch", "libc10", "triton_poi_"}, pervades: true, advice: map[string]Advice{
		"default-stream": python("PyTorch uses the default stream unless told otherwise, which holds up the blocking streams of other libraries. Give it a stream.",
			`stream = torch.cuda.Stream()
with torch.cuda.stream(stream):
    output = model(batch)`),
		"device-sync": python("torch.cuda.synchronize() waits for every thread's work. Wait for this thread's stream.",
			`torch.cuda.current_stream().synchronize()`),
		"host-sync": python(".item(), .cpu(), printing a tensor and a copy without non_blocking all wait for the GPU. Keep results on it, and read them seldom.",
			`batch = batch.to("cuda", non_blocking=True)
total += loss.detach()  # not loss.item()
if step % 100 == 0:
    print(total.item())`),
		"pageable-copy": python("Have the data loader pin its batches, and copy them without blocking.",
			`loader = DataLoader(dataset, pin_memory=True, num_workers=4)
batch = batch.to("cuda", non_blocking=True)`),
		"alloc-in-loop": python("PyTorch keeps freed memory unless the loop calls empty_cache() or the GPU is nearly full. Drop that call, or let segments grow.",
			`os.environ["PYTORCH_CUDA_ALLOC_CONF"] = "expandable_segments:True"  # before importing torch`),
		"launch-bound": python("Let PyTorch fuse the small kernels and replay them as a CUDA graph, or use larger batches.",
			`model = torch.compile(model, mode="reduce-overhead")`),
		"async-timing": python("Time GPU work with events, not with time.time() or a range.",
			`start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
start.record(); model(batch); stop.record()
stop.synchronize()
print(start.elapsed_time(stop))`),
		"spin-wait": python("Wait on a blocking event, which sleeps, before you read a result.",
			`done = torch.cuda.Event(blocking=True)
done.record()
done.synchronize()`),
	}},
	{name: "OpenCV", clues: []string{"libopencv", "cv::cuda", "cv::cudev"}, pervades: true, advice: map[string]Advice{
		"default-stream": cpp("Without a stream argument, cv::cuda functions use the default stream and wait for the device.",
			`cv::cuda::Stream stream;  // one per thread
cv::cuda::resize(source, target, size, 0, 0, cv::INTER_LINEAR, stream);`),
		"device-sync": cpp("Without a stream argument, cv::cuda functions end with cudaDeviceSynchronize.",
			`cv::cuda::resize(source, target, size, 0, 0, cv::INTER_LINEAR, stream);
stream.waitForCompletion();`),
		"pageable-copy": cpp("Upload from, and download into, page-locked memory.",
			`cv::cuda::HostMem host(size, CV_8UC3, cv::cuda::HostMem::PAGE_LOCKED);
frame.upload(host, stream);`),
		"alloc-in-loop": cpp("Keep each GpuMat across iterations, and let OpenCV pool its scratch memory. "+
			"If the calls come from nppSetStream, upgrade: OpenCV 4.11 with CUDA 12.4 uses NPP stream contexts.",
			`cv::cuda::setBufferPoolUsage(true);  // before any Stream is made
cv::cuda::GpuMat target;             // outside the loop`),
		"repeated-setup": cpp("OpenCV calls nppSetStream around every NPP function, and you can't avoid that from outside. "+
			"Upgrade it (4.11 with CUDA 12.4 uses stream contexts), or call NPP yourself.", nppContext),
	}},
	{name: "NPP", clues: []string{"libnpp", "nppi", "nppsetstream", "npps"}, advice: map[string]Advice{
		"default-stream": cpp("NPP functions without _Ctx use one global stream, the default one at first. Use the _Ctx form.", nppContext),
		"alloc-in-loop":  cpp("nppSetStream sets NPP up again on every change of stream. Fill one NppStreamContext and use the _Ctx functions.", nppContext),
		"repeated-setup": cpp("nppSetStream queries the device on every change of stream, and is gone in CUDA 13. Fill one NppStreamContext and use the _Ctx functions.", nppContext),
	}},
	{name: "TensorRT", clues: []string{"libnvinfer", "nvinfer1", "trt_"}, pervades: true, advice: map[string]Advice{
		"default-stream": cpp("executeV2, and enqueueV3 with stream 0, run on the default stream.", `context->enqueueV3(stream);`),
		"launch-bound": cpp("Capture the engine's launches in a CUDA graph, after one ordinary run.",
			`cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
context->enqueueV3(stream);
cudaStreamEndCapture(stream, &graph);`),
	}},
	{name: "cuDNN", clues: []string{"cudnn"}, advice: map[string]Advice{
		"default-stream": cpp("A cuDNN handle uses the default stream until it is given another.", `cudnnSetStream(handle, stream);  // one handle per thread`),
	}},
	{name: "cuBLAS", clues: []string{"cublas", "sgemm", "dgemm", "hgemm", "xmma_gemm", "nvjet", "gemv2"}, advice: map[string]Advice{
		"default-stream": cpp("A cuBLAS handle uses the default stream until it is given another.", `cublasSetStream(handle, stream);  // one handle per thread`),
		"alloc-in-loop":  cpp("Creating a cuBLAS handle allocates its workspace. Keep one per thread.", `cublasCreate(&handle);  // once, before the loop`),
		"repeated-setup": cpp("Keep one cuBLAS handle per thread.", `cublasCreate(&handle);  // once, before the loop`),
	}},
	{name: "cuFFT", clues: []string{"cufft", "vector_fft", "regular_fft"}, advice: map[string]Advice{
		"default-stream": cpp("A cuFFT plan uses the default stream until it is given another.", `cufftSetStream(plan, stream);  // one plan per stream`),
		"alloc-in-loop":  cpp("Making a plan allocates its work area. Make it once.", `cufftPlan2d(&plan, rows, columns, CUFFT_C2C);  // before the loop`),
	}},
	{name: "Thrust", clues: []string{"thrust", "cub::"}, advice: map[string]Advice{
		"default-stream": cpp("Thrust runs on the default stream and waits for it, unless its policy says otherwise. Older versions also need a caching allocator.",
			`thrust::transform(thrust::cuda::par_nosync.on(stream), first, last, result, op);`),
		"host-sync": cpp("Thrust waits after each algorithm unless its policy says otherwise.",
			`thrust::transform(thrust::cuda::par_nosync.on(stream), first, last, result, op);`),
		"alloc-in-loop": cpp("Thrust allocates scratch memory in every sort, scan and reduction. Give it a caching allocator.",
			`thrust::sort(thrust::cuda::par_nosync(allocator).on(stream), first, last);`),
	}},
}
