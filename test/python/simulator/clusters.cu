// Tensor copies and clusters, through NVIDIA's own C++ libraries.

#include <cooperative_groups.h>
#include <cuda.h>
#include <cuda/barrier>
#include <cuda/ptx>

namespace ptx = cuda::ptx;
using Barrier = cuda::barrier<cuda::thread_scope_block>;

/// Both blocks of a cluster get one tile, of which each fetches half. Each adds
/// its rank and stores a copy of its own.
extern "C" __global__ void __cluster_dims__(2, 1, 1)
    share(const __grid_constant__ CUtensorMap in,
          const __grid_constant__ CUtensorMap out) {
  __shared__ alignas(128) int tile[16][32];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ Barrier full;
  auto cluster = cooperative_groups::this_cluster();
  int rank = cluster.block_rank();
  bool isFirst = threadIdx.x == 0;
  if (isFirst) {
    init(&full, blockDim.x);
    ptx::fence_proxy_async(ptx::space_shared);
  }
  cluster.sync();

  Barrier::arrival_token token;
  if (isFirst) {
    int start[] = {0, int(blockIdx.x) * 8};
    ptx::cp_async_bulk_tensor(
        ptx::space_cluster, ptx::space_global, tile[rank * 8], &in, start,
        cuda::device::barrier_native_handle(full), uint16_t(3));
    token = cuda::device::barrier_arrive_tx(full, 1, sizeof(tile));
  } else {
    token = full.arrive();
  }
  full.wait(std::move(token));

  for (int i = threadIdx.x; i < 16 * 32; i += blockDim.x)
    tile[i / 32][i % 32] += rank;
  ptx::fence_proxy_async(ptx::space_shared);
  __syncthreads();
  if (isFirst) {
    int start[] = {0, int(blockIdx.x) * 16};
    ptx::cp_async_bulk_tensor(ptx::space_global, ptx::space_shared, &out, start,
                              tile);
    ptx::cp_async_bulk_commit_group();
    ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>());
  }
}
