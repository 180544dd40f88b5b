// Bytes at work: edit distances in local memory, a table-driven CRC, and stream compaction by ballots.
#include "harness.cuh"

__global__ void edit_distances(const char* text, const unsigned char* lengths, unsigned short* out, int pairs) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= pairs) return;
  const char *a = text + i * 48, *b = a + 24;
  unsigned char row[25];
  for (int j = 0; j <= lengths[2 * i + 1]; ++j) row[j] = j;
  for (int k = 1; k <= lengths[2 * i]; ++k) {
    int diagonal = row[0];
    row[0] = k;
    for (int j = 1; j <= lengths[2 * i + 1]; ++j) {
      const int best = min(min(row[j], row[j - 1]) + 1, diagonal + (a[k - 1] != b[j - 1]));
      diagonal = row[j];
      row[j] = best;
    }
  }
  out[i] = row[lengths[2 * i + 1]];
}

__global__ void checksums(const uint4* blocks, unsigned long long* out) {
  __shared__ unsigned long long table[256];
  unsigned long long crc = threadIdx.x;
  for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1 ? 0xc96c5795d7870f42 : 0);
  table[threadIdx.x] = crc;
  __syncthreads();
  const int i = blockIdx.x * 256 + threadIdx.x;
  for (int j = 0; j < 3; ++j) {
    const uint4 words = blocks[3 * i + j];
    for (unsigned word : {words.x, words.y, words.z, words.w})
      for (int byte = 0; byte < 4; ++byte) crc = table[(crc ^ word >> 8 * byte) & 255] ^ crc >> 8;
  }
  out[i] = crc;
}

__global__ void keep_vowels(const char* text, char* out) {
  const int warp = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  for (int at = 0, kept = 0; at < 384; at += 32) {
    const char letter = text[warp * 384 + at + lane];
    const unsigned vowels = __ballot_sync(~0u, letter == 'a' || letter == 'e');
    if (vowels >> lane & 1) out[warp * 384 + kept + __popc(vowels & ((1u << lane) - 1))] = letter;
    kept += __popc(vowels);
  }
}

int main() {
  const int pairs = 256 * 200;
  char *text = to_device(random_values<char>(pairs * 48, 'a', 'g', 1)), *kept = device_zeros<char>(pairs * 48);
  auto* distances = device_zeros<unsigned short>(pairs);
  edit_distances<<<pairs / 64, 64>>>(text, to_device(random_values<unsigned char>(2 * pairs, 3, 25, 2)), distances,
                                     pairs);
  print_exact("edit_distances", distances, pairs);
  auto* sums = device_zeros<unsigned long long>(pairs);
  checksums<<<pairs / 256, 256>>>(reinterpret_cast<uint4*>(text), sums);
  print_exact("checksums", sums, pairs);
  keep_vowels<<<pairs / 8 / 4, 128>>>(text, kept);
  print_exact("keep_vowels", kept, pairs * 48);
}
