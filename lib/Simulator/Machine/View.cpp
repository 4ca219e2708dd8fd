//===- View.cpp - A sparse vector clock -----------------------------------===//

#include "Simulator/Machine/View.h"

namespace kernelc::sim {

/// A leaf, or a branch on the next bit of the key, from the lowest.
struct View::Node {
  uint64_t key = 0;
  uint32_t time = 0;
  Tree children[2];

  bool isLeaf() const { return !children[0] && !children[1]; }
};

View::View(uint64_t key, uint32_t time)
    : roots{std::make_shared<Node>(Node{key, time})} {}

uint32_t View::lookup(uint64_t key, Layer layer) const {
  const Node *node = roots[unsigned(layer)].get();
  for (uint64_t bits = key; node && !node->isLeaf(); bits >>= 1)
    node = node->children[bits & 1].get();
  return node && node->key == key ? node->time : 0;
}

View::Tree View::join(const Tree &a, const Tree &b, unsigned bit) {
  if (!a || !b || a == b)
    return a ? a : b;
  if (a->isLeaf() && b->isLeaf() && a->key == b->key)
    return a->time >= b->time ? a : b;

  static const Tree none;
  auto child = [&](const Tree &tree, unsigned side) {
    if (!tree->isLeaf())
      return &tree->children[side];
    return (tree->key >> bit & 1) == side ? &tree : &none;
  };
  Node branch;
  for (unsigned side : {0, 1})
    branch.children[side] = join(*child(a, side), *child(b, side), bit + 1);
  for (const Tree *same : {&a, &b})
    if ((*same)->children[0] == branch.children[0] &&
        (*same)->children[1] == branch.children[1])
      return *same;
  return std::make_shared<Node>(std::move(branch));
}

} // namespace kernelc::sim
