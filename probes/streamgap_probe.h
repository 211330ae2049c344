/* Buffer probes for Streamgap, for C99 and C++. Copy this file into your project.
 *
 *   streamgap_probe("texture", streamgap_array(array, "BGRA"), stream);
 *   streamgap_buffer tensor = streamgap_image(data, STREAMGAP_F32, 640, 640, STREAMGAP_CHW, "RGB");
 *   streamgap_probe("tensor", streamgap_expect(tensor, 0, 1), stream);
 *
 * Nothing happens unless the program runs under "streamgap-agent run --probes". Then the first few
 * frames of each stage are copied to the host, described, and sent as NVTX marks.
 * Names that start with streamgap_internal may change. Streamgap's docs/probes.md has the rest. */
#ifndef STREAMGAP_PROBE_H
#define STREAMGAP_PROBE_H

#include <cuda_runtime_api.h>
#include <nvtx3/nvToolsExt.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef _MSC_VER
#include <intrin.h>
#endif

typedef enum {
  STREAMGAP_U8, STREAMGAP_I8, STREAMGAP_U16, STREAMGAP_I16, STREAMGAP_U32, STREAMGAP_I32,
  STREAMGAP_F16, STREAMGAP_BF16, STREAMGAP_F32, STREAMGAP_F64
} streamgap_type;

/* HWC keeps the channels of a pixel together. CHW has one plane of height rows for each channel. */
typedef enum { STREAMGAP_HWC, STREAMGAP_CHW } streamgap_layout;

/* Make one with streamgap_image or streamgap_array. */
typedef struct {
  const void *data;
  cudaArray_const_t array;
  streamgap_type type;
  streamgap_layout layout;
  size_t width, height, pitch;
  const char *channels;
  double low, high;
} streamgap_buffer;

/* Device, managed or host memory. channels has one letter for each, as in "BGRA" or "Y". */
static inline streamgap_buffer streamgap_image(const void *data, streamgap_type type, size_t width, size_t height,
                                               streamgap_layout layout, const char *channels) {
  streamgap_buffer buffer = {data, NULL, type, layout, width, height, 0, channels, 0, 0};
  return buffer;
}

/* A CUDA array, such as a mapped texture, which knows its own size and element type. */
static inline streamgap_buffer streamgap_array(cudaArray_const_t array, const char *channels) {
  streamgap_buffer buffer = {NULL, array, STREAMGAP_U8, STREAMGAP_HWC, 0, 0, 0, channels, 0, 0};
  return buffer;
}

/* The buffer, with rows that start pitch bytes apart. */
static inline streamgap_buffer streamgap_pitched(streamgap_buffer buffer, size_t pitch) {
  buffer.pitch = pitch;
  return buffer;
}

/* The buffer, with the range that its values should keep to. */
static inline streamgap_buffer streamgap_expect(streamgap_buffer buffer, double low, double high) {
  buffer.low = low;
  buffer.high = high;
  return buffer;
}

/* Describes the buffer as it is once the stream's earlier work is done. */
static inline void streamgap_probe(const char *stage, streamgap_buffer buffer, cudaStream_t stream);

/* Overwrites the buffer with white, yellow, cyan, green, magenta, red, blue and black bars, from left to
 * right, above a grey ramp. It goes by the channels' letters, and only under --probes. */
static inline void streamgap_color_bars(streamgap_buffer buffer, cudaStream_t stream);

/* Which frames to probe. */

enum {
  STREAMGAP_INTERNAL_STAGES = 256,
  STREAMGAP_INTERNAL_NAME = 100,
  STREAMGAP_INTERNAL_CHANNELS = 16,
  STREAMGAP_INTERNAL_SIDE = 64,
  STREAMGAP_INTERNAL_MARK = 20000
};

typedef struct {
  volatile long locked;
  int stages, previous, slice;
  struct {
    char name[STREAMGAP_INTERNAL_NAME + 1];
    int frames;
  } stage[STREAMGAP_INTERNAL_STAGES];
} streamgap_internal_table;

/* One table for the program, however many files include this one. */
#ifdef __cplusplus
extern "C" {
#endif
#ifdef _MSC_VER
__declspec(selectany) streamgap_internal_table streamgap_internal_v1 = {0};
#define STREAMGAP_INTERNAL_LOCK(word) while (_InterlockedExchange(word, 1))
#define STREAMGAP_INTERNAL_UNLOCK(word) _InterlockedExchange(word, 0)
#else
__attribute__((weak)) streamgap_internal_table streamgap_internal_v1;
#define STREAMGAP_INTERNAL_LOCK(word) while (__sync_lock_test_and_set(word, 1))
#define STREAMGAP_INTERNAL_UNLOCK(word) __sync_lock_release(word)
#endif
#ifdef __cplusplus
}
#endif

static inline int streamgap_internal_frames_wanted(void) {
  const char *frames = getenv("STREAMGAP_PROBE_FRAMES");
  return frames ? atoi(frames) : 0;
}

/* The number of the recording under way, or 0. */
static inline int streamgap_internal_slice(void) {
  const char *path = getenv("STREAMGAP_PROBE_SLICE");
  if (!path) return 1;
  int slice = 0;
  FILE *file = fopen(path, "r");
  if (file && fscanf(file, "%9d", &slice) != 1) slice = 0;
  if (file) fclose(file);
  return slice;
}

/* The frame's number, or -1 to leave it alone. A recording that begins in mid-frame is joined when the
 * stages start over, so that frame 0 is the same frame in all of them. */
static inline int streamgap_internal_next_frame(const char *stage, int wanted) {
  streamgap_internal_table *table = &streamgap_internal_v1;
  int slice = streamgap_internal_slice(), at = 0, frame = -1;
  STREAMGAP_INTERNAL_LOCK(&table->locked) continue;
  while (at < table->stages && strncmp(table->stage[at].name, stage, STREAMGAP_INTERNAL_NAME)) at++;
  if (at < STREAMGAP_INTERNAL_STAGES) {
    if (at == table->stages) snprintf(table->stage[table->stages++].name, STREAMGAP_INTERNAL_NAME + 1, "%.100s", stage);
    if (slice && slice != table->slice && at <= table->previous) {
      table->slice = slice;
      for (int i = 0; i < table->stages; i++) table->stage[i].frames = 0;
    }
    table->previous = at;
    if (slice && slice == table->slice && table->stage[at].frames < wanted) frame = table->stage[at].frames++;
  }
  STREAMGAP_INTERNAL_UNLOCK(&table->locked);
  return frame;
}

/* Elements. */

static inline size_t streamgap_internal_size(streamgap_type type) {
  static const size_t sizes[] = {1, 1, 2, 2, 4, 4, 2, 2, 4, 8};
  return sizes[type];
}

static inline double streamgap_internal_get(const void *elements, streamgap_type type, size_t i) {
  switch (type) {
    case STREAMGAP_U8: return ((const uint8_t *)elements)[i];
    case STREAMGAP_I8: return ((const int8_t *)elements)[i];
    case STREAMGAP_U16: return ((const uint16_t *)elements)[i];
    case STREAMGAP_I16: return ((const int16_t *)elements)[i];
    case STREAMGAP_U32: return ((const uint32_t *)elements)[i];
    case STREAMGAP_I32: return ((const int32_t *)elements)[i];
    case STREAMGAP_F32: return ((const float *)elements)[i];
    case STREAMGAP_F64: return ((const double *)elements)[i];
    default: break;
  }
  uint32_t half = ((const uint16_t *)elements)[i], bits = half << 16;
  float value;
  /* Through a float, the smallest halves would be zero in a program built with -ffast-math. */
  if (type == STREAMGAP_F16 && !(half & 0x7c00)) return (half & 0x3ff) / (half & 0x8000 ? -16777216.0 : 16777216.0);
  if (type == STREAMGAP_F16) bits = (half & 0x8000) << 16 | (half & 0x7fff) << 13 | ((half & 0x7c00) == 0x7c00 ? 0x7f800000u : 0);
  memcpy(&value, &bits, sizeof value);
  /* 2 to the 112th is the difference between the two types' exponent biases. */
  return type == STREAMGAP_F16 ? value * 5.192296858534828e33 : value;
}

static inline void streamgap_internal_set(void *elements, streamgap_type type, size_t i, double value) {
  float single = (float)(type == STREAMGAP_F16 ? value / 5.192296858534828e33 : value);
  uint32_t bits;
  memcpy(&bits, &single, sizeof bits);
  switch (type) {
    case STREAMGAP_U8: case STREAMGAP_I8: ((uint8_t *)elements)[i] = (uint8_t)(int64_t)value; break;
    case STREAMGAP_U16: case STREAMGAP_I16: ((uint16_t *)elements)[i] = (uint16_t)(int64_t)value; break;
    case STREAMGAP_U32: case STREAMGAP_I32: ((uint32_t *)elements)[i] = (uint32_t)(int64_t)value; break;
    case STREAMGAP_F16: ((uint16_t *)elements)[i] = (uint16_t)((bits >> 16 & 0x8000) | (bits >> 13 & 0x7fff)); break;
    case STREAMGAP_BF16: ((uint16_t *)elements)[i] = (uint16_t)(bits >> 16); break;
    case STREAMGAP_F32: ((float *)elements)[i] = single; break;
    case STREAMGAP_F64: ((double *)elements)[i] = value; break;
  }
}

/* By its bits, since -ffast-math makes isfinite always true. */
static inline int streamgap_internal_finite(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return (bits >> 52 & 0x7ff) != 0x7ff;
}

/* The host's copy of a buffer, without padding. */

typedef struct {
  streamgap_buffer of;
  size_t channels, row_bytes, rows;
  void *elements;
} streamgap_internal_copy;

static inline size_t streamgap_internal_index(const streamgap_internal_copy *copy, size_t x, size_t y, size_t channel) {
  size_t pixel = y * copy->of.width + x;
  return copy->of.layout == STREAMGAP_HWC ? pixel * copy->channels + channel : channel * copy->of.width * copy->of.height + pixel;
}

static inline double streamgap_internal_at(const streamgap_internal_copy *copy, size_t x, size_t y, size_t channel) {
  return streamgap_internal_get(copy->elements, copy->of.type, streamgap_internal_index(copy, x, y, channel));
}

/* The functions that return a string return what went wrong, or NULL. */
static inline const char *streamgap_internal_measure_array(streamgap_buffer *buffer) {
  struct cudaChannelFormatDesc format;
  struct cudaExtent extent;
  cudaError_t error = cudaArrayGetInfo(&format, &extent, NULL, (cudaArray_t)buffer->array);
  if (error != cudaSuccess) return cudaGetErrorString(error);
  if ((size_t)(format.x + format.y + format.z + format.w) != strlen(buffer->channels) * (size_t)format.x)
    return "the array has another number of channels";
  buffer->width = extent.width;
  buffer->height = extent.height ? extent.height : 1;
  if (format.f == cudaChannelFormatKindFloat) buffer->type = format.x == 16 ? STREAMGAP_F16 : STREAMGAP_F32;
  else buffer->type = (streamgap_type)(format.x / 16 * 2 + (format.f == cudaChannelFormatKindSigned));
  return NULL;
}

static inline const char *streamgap_internal_allocate(streamgap_internal_copy *copy, streamgap_buffer buffer) {
  copy->channels = buffer.channels ? strlen(buffer.channels) : 0;
  if (copy->channels < 1 || copy->channels > STREAMGAP_INTERNAL_CHANNELS) return "give 1 to 16 channel letters";
  const char *problem = buffer.array ? streamgap_internal_measure_array(&buffer) : NULL;
  if (problem) return problem;
  if (!buffer.array && !buffer.data) return "the pointer is null";
  if (!buffer.width || !buffer.height || buffer.width > INT32_MAX || buffer.height > INT32_MAX) return "its width or height is out of range";
  if ((unsigned)buffer.type > STREAMGAP_F64) return "its element type is unknown";
  copy->row_bytes = buffer.width * streamgap_internal_size(buffer.type) * (buffer.layout == STREAMGAP_HWC ? copy->channels : 1);
  copy->rows = buffer.height * (buffer.layout == STREAMGAP_HWC ? 1 : copy->channels);
  if (!buffer.pitch) buffer.pitch = copy->row_bytes;
  if (buffer.pitch < copy->row_bytes) return "its pitch, which is in bytes, is less than a row";
  copy->of = buffer;
  copy->elements = calloc(copy->rows, copy->row_bytes);
  return copy->elements ? NULL : "the host has no memory for a copy";
}

static inline const char *streamgap_internal_transfer(const streamgap_internal_copy *copy, int to_host, cudaStream_t stream) {
  const streamgap_buffer *of = &copy->of;
  size_t row = copy->row_bytes;
  enum cudaStreamCaptureStatus capture;
  cudaError_t error = cudaStreamIsCapturing(stream, &capture);
  if (error != cudaSuccess) return cudaGetErrorString(error);
  if (capture != cudaStreamCaptureStatusNone) return "its stream is being captured into a graph";
  if (to_host && of->array) error = cudaMemcpy2DFromArrayAsync(copy->elements, row, of->array, 0, 0, row, copy->rows, cudaMemcpyDefault, stream);
  else if (to_host) error = cudaMemcpy2DAsync(copy->elements, row, of->data, of->pitch, row, copy->rows, cudaMemcpyDefault, stream);
  else if (of->array) error = cudaMemcpy2DToArrayAsync((cudaArray_t)of->array, 0, 0, copy->elements, row, row, copy->rows, cudaMemcpyDefault, stream);
  else error = cudaMemcpy2DAsync((void *)of->data, of->pitch, copy->elements, row, row, copy->rows, cudaMemcpyDefault, stream);
  if (error == cudaSuccess) error = cudaStreamSynchronize(stream);
  return error == cudaSuccess ? NULL : cudaGetErrorString(error);
}

/* An error of ours must not turn up at the program's next check. */
static inline void streamgap_internal_complain(const char *what, const char *problem, cudaError_t error_before) {
  fprintf(stderr, "streamgap probe: skipped %s: %s\n", what, problem);
  if (error_before == cudaSuccess) (void)cudaGetLastError();
}

/* The mark. The limits on names, channels and the thumbnail keep it within its bytes. */

typedef struct {
  size_t length;
  char bytes[STREAMGAP_INTERNAL_MARK + 1];
} streamgap_internal_mark;

static inline void streamgap_internal_put(streamgap_internal_mark *mark, const char *text) {
  while (*text && mark->length < STREAMGAP_INTERNAL_MARK) mark->bytes[mark->length++] = *text++;
}

static inline void streamgap_internal_put_number(streamgap_internal_mark *mark, const char *before, double value) {
  char text[40];
  snprintf(text, sizeof text, "%.12g", value);
  /* The program's locale may write a decimal comma. */
  char *comma = strchr(text, ',');
  if (comma) *comma = '.';
  streamgap_internal_put(mark, before);
  streamgap_internal_put(mark, text);
}

static inline void streamgap_internal_put_string(streamgap_internal_mark *mark, const char *text, size_t longest) {
  for (size_t i = 0; i < longest && text[i]; i++) {
    char piece[8] = {text[i]};
    if ((unsigned char)text[i] < ' ' || text[i] == '"' || text[i] == '\\') snprintf(piece, sizeof piece, "\\u%04x", (unsigned char)text[i]);
    streamgap_internal_put(mark, piece);
  }
}

/* Widens low and high to take in the channel's finite values. */
static inline void streamgap_internal_put_channel(streamgap_internal_mark *mark, const streamgap_internal_copy *copy, size_t channel,
                                                  double *low, double *high) {
  double least = 0, most = 0, mean = 0, finite = 0, zeros = 0, all = (double)copy->of.width * (double)copy->of.height;
  for (size_t y = 0; y < copy->of.height; y++) {
    for (size_t x = 0; x < copy->of.width; x++) {
      double value = streamgap_internal_at(copy, x, y, channel);
      if (!streamgap_internal_finite(value)) continue;
      if (finite == 0 || value < least) least = value;
      if (finite == 0 || value > most) most = value;
      finite++;
      zeros += value == 0;
      mean += value / all;
    }
  }
  streamgap_internal_put(mark, channel ? ",{\"name\":\"" : "{\"name\":\"");
  streamgap_internal_put_string(mark, copy->of.channels + channel, 1);
  streamgap_internal_put_number(mark, "\",\"min\":", least);
  streamgap_internal_put_number(mark, ",\"max\":", most);
  streamgap_internal_put_number(mark, ",\"mean\":", finite > 0 ? mean * (all / finite) : 0);
  streamgap_internal_put_number(mark, ",\"zeros\":", zeros);
  streamgap_internal_put_number(mark, ",\"nans\":", all - finite);
  streamgap_internal_put(mark, "}");
  if (copy->of.channels[channel] == 'A' && copy->channels > 1) return;
  if (least < *low) *low = least;
  if (most > *high) *high = most;
}

/* Low is black, high is white, and NaN is magenta. Pixels are picked, not averaged: a wrong pitch stays sharp. */
static inline void streamgap_internal_put_thumbnail(streamgap_internal_mark *mark, const streamgap_internal_copy *copy, double low, double high) {
  static const char base64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  size_t longer = copy->of.width > copy->of.height ? copy->of.width : copy->of.height;
  size_t side = longer < STREAMGAP_INTERNAL_SIDE ? longer : (size_t)STREAMGAP_INTERNAL_SIDE, shown[3];
  size_t width = (copy->of.width * side + longer - 1) / longer, height = (copy->of.height * side + longer - 1) / longer;
  for (size_t i = 0; i < 3; i++) {
    const char *letter = strchr(copy->of.channels, "RGB"[i]);
    shown[i] = letter ? (size_t)(letter - copy->of.channels) : 0;
  }
  streamgap_internal_put_number(mark, "\"thumbnail\":{\"width\":", (double)width);
  streamgap_internal_put_number(mark, ",\"height\":", (double)height);
  streamgap_internal_put(mark, ",\"rgb\":\"");
  for (size_t pixel = 0; pixel < width * height; pixel++) {
    uint32_t rgb = 0;
    for (size_t i = 0; i < 3; i++) {
      double value = streamgap_internal_at(copy, pixel % width * copy->of.width / width, pixel / width * copy->of.height / height, shown[i]);
      if (!streamgap_internal_finite(value)) {
        rgb = 0xff00ff;
        break;
      }
      rgb = rgb << 8 | (value <= low ? 0 : value >= high ? 255 : (uint32_t)((value / 2 - low / 2) / (high / 2 - low / 2) * 255 + 0.5));
    }
    char digits[5] = {base64[rgb >> 18], base64[rgb >> 12 & 63], base64[rgb >> 6 & 63], base64[rgb & 63], 0};
    streamgap_internal_put(mark, digits);
  }
  streamgap_internal_put(mark, "\"}");
}

static inline int streamgap_internal_has_range(const streamgap_buffer *buffer) {
  return streamgap_internal_finite(buffer->low) && streamgap_internal_finite(buffer->high) && buffer->low < buffer->high;
}

static inline void streamgap_internal_describe(streamgap_internal_mark *mark, const streamgap_internal_copy *copy, const char *stage, int frame) {
  static const char *const types[] = {"u8", "i8", "u16", "i16", "u32", "i32", "f16", "bf16", "f32", "f64"};
  const streamgap_buffer *of = &copy->of;
  double low = 0, high = of->type == STREAMGAP_U8 ? 255 : 1;
  streamgap_internal_put(mark, "streamgap-probe/1 {\"stage\":\"");
  streamgap_internal_put_string(mark, stage, STREAMGAP_INTERNAL_NAME);
  streamgap_internal_put_number(mark, "\",\"frame\":", frame);
  streamgap_internal_put(mark, ",\"type\":\"");
  streamgap_internal_put(mark, types[of->type]);
  streamgap_internal_put(mark, of->layout == STREAMGAP_HWC ? "\",\"layout\":\"HWC " : "\",\"layout\":\"CHW ");
  streamgap_internal_put_string(mark, of->channels, copy->channels);
  streamgap_internal_put_number(mark, "\",\"width\":", (double)of->width);
  streamgap_internal_put_number(mark, ",\"height\":", (double)of->height);
  streamgap_internal_put(mark, ",\"channels\":[");
  for (size_t channel = 0; channel < copy->channels; channel++) streamgap_internal_put_channel(mark, copy, channel, &low, &high);
  if (streamgap_internal_has_range(of)) {
    streamgap_internal_put_number(mark, "],\"expected\":[", low = of->low);
    streamgap_internal_put_number(mark, ",", high = of->high);
  }
  streamgap_internal_put(mark, "],");
  streamgap_internal_put_thumbnail(mark, copy, low, high);
  streamgap_internal_put(mark, "}");
}

static inline void streamgap_probe(const char *stage, streamgap_buffer buffer, cudaStream_t stream) {
  int wanted = streamgap_internal_frames_wanted();
  int frame = wanted > 0 && stage ? streamgap_internal_next_frame(stage, wanted) : -1;
  if (frame < 0) return;
  cudaError_t error_before = cudaPeekAtLastError();
  streamgap_internal_copy copy = {buffer, 0, 0, 0, NULL};
  streamgap_internal_mark *mark = (streamgap_internal_mark *)calloc(1, sizeof *mark);
  const char *problem = mark ? streamgap_internal_allocate(&copy, buffer) : "the host has no memory left";
  if (!problem) problem = streamgap_internal_transfer(&copy, 1, stream);
  if (problem) {
    streamgap_internal_complain(stage, problem, error_before);
  } else {
    streamgap_internal_describe(mark, &copy, stage, frame);
    nvtxMarkA(mark->bytes);
  }
  free(copy.elements);
  free(mark);
}

/* Colour bars. */

static inline double streamgap_internal_bar_level(const streamgap_buffer *buffer, size_t x, size_t y, char channel) {
  size_t bar = x * 8 / buffer->width;
  if (channel == 'A') return 1;
  if (y * 4 >= buffer->height * 3) return (double)x / (double)buffer->width;
  double red = !(bar & 2), green = !(bar & 4), blue = !(bar & 1);
  return channel == 'R' ? red : channel == 'G' ? green : channel == 'B' ? blue : 0.299 * red + 0.587 * green + 0.114 * blue;
}

static inline void streamgap_color_bars(streamgap_buffer buffer, cudaStream_t stream) {
  static const double whites[] = {255, 127, 65535, 32767, 255, 255, 1, 1, 1, 1};
  if (streamgap_internal_frames_wanted() <= 0) return;
  cudaError_t error_before = cudaPeekAtLastError();
  streamgap_internal_copy copy = {buffer, 0, 0, 0, NULL};
  const char *problem = streamgap_internal_allocate(&copy, buffer);
  if (!problem) {
    const streamgap_buffer *of = &copy.of;
    double black = streamgap_internal_has_range(of) ? of->low : 0, white = streamgap_internal_has_range(of) ? of->high : whites[of->type];
    for (size_t y = 0; y < of->height; y++)
      for (size_t x = 0; x < of->width; x++)
        for (size_t channel = 0; channel < copy.channels; channel++)
          streamgap_internal_set(copy.elements, of->type, streamgap_internal_index(&copy, x, y, channel),
                                 black + (white - black) * streamgap_internal_bar_level(of, x, y, of->channels[channel]));
    problem = streamgap_internal_transfer(&copy, 0, stream);
  }
  if (problem) streamgap_internal_complain("the colour bars", problem, error_before);
  free(copy.elements);
}

#endif
