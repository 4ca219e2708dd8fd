// usage: polynomial COEFFICIENT...
//
// Builds a kernel for one polynomial, highest power first, and evaluates it at
// 0 to 3. Then it hands the values to an op of the kernel library.

#include <kernelc/Builder/Kernel.h>
#include <kernelc/Kernels/Softmax.h>

#include <cstdio>
#include <cstdlib>

using namespace kernelc;
using namespace kernelc::builder;

static Expected<KernelSource> build(const std::vector<double> &coefficients) {
  constexpr int kBlock = 256;
  Kernel k("polynomial");
  Ref x = k.inout("x", {"N"}, DType::F32);
  k.grid({parallel(ceilDiv(k.size("N"), kBlock))},
         {k.blockSpec(x, {kBlock}, [](Value i) { return i; })},
         [&](Value, Ref block) {
           Value points = load(block);
           Value sum = k.constant(0, DType::F32, {kBlock});
           // This loop runs now, so the kernel holds each as a constant.
           for (double coefficient : coefficients)
             sum = sum * points + coefficient;
           store(block, sum);
         });
  return k.finish();
}

static Status run(const std::vector<double> &coefficients) {
  Expected<KernelSource> source = build(coefficients);
  if (!source)
    return source.error();
  auto polynomial = source->createExecutable("polynomial");
  if (!polynomial)
    return polynomial.error();

  float values[] = {0, 1, 2, 3}, shares[4];
  ArrayView x = ArrayView::rowMajor(values, DType::F32, {4});
  ArrayView y = ArrayView::rowMajor(shares, DType::F32, {4});
  if (Status status = (*polynomial)->launch({&x, 1}); !status)
    return status;
  if (Status status = ops::softmax(x, y); !status)
    return status;
  for (int i = 0; i < 4; ++i)
    std::printf("p(%d) = %g, softmax %.3f\n", i, values[i], shares[i]);
  return {};
}

int main(int argc, char **argv) {
  std::vector<double> coefficients;
  for (const char *argument : std::span(argv + 1, argc - 1))
    coefficients.push_back(std::strtod(argument, nullptr));
  Status status = run(coefficients);
  if (!status)
    std::fprintf(stderr, "%s\n", status.error().message.c_str());
  return status ? 0 : 1;
}
