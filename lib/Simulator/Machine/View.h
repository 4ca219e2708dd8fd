//===- View.h - A sparse vector clock ---------------------------*- C++ -*-===//

#ifndef KERNELC_SIMULATOR_MACHINE_VIEW_H
#define KERNELC_SIMULATOR_MACHINE_VIEW_H

#include <cstdint>
#include <memory>

namespace kernelc::sim {

/// What a time in a view says of the accesses before it.
enum class Layer : uint8_t {
  /// They happen before.
  Ordered,
  /// A proxy fence for that space has come after them, too.
  SharedProxy,
  GlobalProxy,
};

/// Maps keys to times, and absent keys to zero. Each layer is an immutable
/// trie, so a copy is free and a join costs only what the two do not share.
class View {
public:
  View() = default;
  View(uint64_t key, uint32_t time);

  bool empty() const { return !roots[0] && !roots[1] && !roots[2]; }
  uint32_t lookup(uint64_t key, Layer layer = Layer::Ordered) const;
  /// Keeps the later time of each key.
  void join(const View &other) {
    for (size_t i = 0; i < std::size(roots); ++i)
      if (other.roots[i])
        roots[i] = join(roots[i], other.roots[i], 0);
  }
  /// Puts into a proxy's layer what is ordered in `other`.
  void joinFenced(const View &other, Layer layer) {
    Tree &root = roots[unsigned(layer)];
    root = join(root, other.roots[0], 0);
  }

private:
  struct Node;
  using Tree = std::shared_ptr<const Node>;
  static Tree join(const Tree &a, const Tree &b, unsigned bit);

  Tree roots[3];
};

} // namespace kernelc::sim

#endif // KERNELC_SIMULATOR_MACHINE_VIEW_H
