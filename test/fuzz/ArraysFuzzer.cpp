//===- ArraysFuzzer.cpp - Fuzzes the readers of .npy and .npz files -------===//

#include "Fuzzer.h"

#include "Runtime/Npy.h"
#include "kernel-run/Npz.h"

using namespace kernelc;
using namespace kernelc::fuzz;

static void checkRoundTrip(const Expected<Array> &array) {
  if (!array)
    return require(array.error().message.find('\n') == std::string::npos,
                   "an error is one line", array.error().message);
  NamedArray named{"a", array->getView()};
  std::string archive = *encodeNpz({&named, 1});
  Expected<std::vector<NpzMember>> members = listNpz(archive);
  require(members && members->size() == 1, "a written archive can be listed");
  Expected<Array> again = members->front().decode();
  require(again && encodeNpy(again->getView()) == encodeNpy(named.view),
          "a written array reads back the same");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::string_view bytes = asText(data, size);
  if (!isNpzFile(bytes))
    checkRoundTrip(decodeNpy(bytes));
  else if (Expected<std::vector<NpzMember>> members = listNpz(bytes))
    for (const NpzMember &member : *members)
      checkRoundTrip(member.decode());
  return 0;
}
