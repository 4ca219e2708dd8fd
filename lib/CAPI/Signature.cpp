//===- Signature.cpp - The C API of signatures ----------------------------===//

#include "Handles.h"

#include <algorithm>

using namespace kernelc;
using namespace kernelc::capi;

KernelcSignature::KernelcSignature(const Signature &signature)
    : signature(signature) {
  for (const Parameter &parameter : signature.parameters) {
    for (const Extent &extent : parameter.shape) {
      Expected<int64_t> fixed = extent.evaluate({});
      extents.push_back(fixed ? *fixed : -1);
      texts.push_back(extent.toString(signature.sizeNames));
    }
  }
  for (const std::string &text : texts)
    textPointers.push_back(text.c_str());

  size_t first = 0;
  for (const Parameter &parameter : signature.parameters) {
    parameters.push_back(
        {.name = parameter.name.c_str(),
         .access = (parameter.isInput() ? KernelcAccessIn : 0) |
                   (parameter.isOutput() ? KernelcAccessOut : 0),
         .dtype = wrap(parameter.type),
         .rank = static_cast<int32_t>(parameter.shape.size()),
         .shape = extents.data() + first,
         .extents = textPointers.data() + first});
    first += parameter.shape.size();
  }
}

const char *kernelcSignatureGetName(const KernelcSignature *signature) {
  return signature ? signature->signature.name.c_str() : nullptr;
}

size_t kernelcSignatureGetNumParameters(const KernelcSignature *signature) {
  return signature ? signature->parameters.size() : 0;
}

const KernelcParameter *
kernelcSignatureGetParameter(const KernelcSignature *signature, size_t index) {
  return signature ? findItem(signature->parameters, index) : nullptr;
}

size_t kernelcSignatureGetNumSizes(const KernelcSignature *signature) {
  return signature ? signature->signature.sizeNames.size() : 0;
}

const char *kernelcSignatureGetSizeName(const KernelcSignature *signature,
                                        size_t index) {
  return index < kernelcSignatureGetNumSizes(signature)
             ? signature->signature.sizeNames[index].c_str()
             : nullptr;
}

KernelcStatus kernelcSignatureInferShape(
    const KernelcSignature *signature, size_t index, const KernelcArray *inputs,
    size_t numInputs, const KernelcSize *sizes, size_t numSizes, int64_t *shape,
    const KernelcDiagnosticHandler *diagnostics) {
  return serve(__func__, diagnostics, [&] {
    const Signature &kernel = require(signature, "signature")->signature;
    if (index >= kernel.parameters.size())
      refuseCall("'index' is ", index, ", but kernel @", kernel.name, " has ",
                 plural(kernel.parameters.size(), "parameter"));
    SizeValues values;
    for (const KernelcSize &size : readList(sizes, numSizes, "sizes"))
      if (!values.emplace(require(size.name, "sizes[].name"), size.value)
               .second)
        refuseCall("'sizes' gives ", size.name, " twice");
    std::vector<Shape> shapes = take(
        kernel.inferShapes(readArrays(inputs, numInputs, "inputs"), values));
    if (!shapes[index].empty())
      std::ranges::copy(shapes[index], require(shape, "shape"));
  });
}
