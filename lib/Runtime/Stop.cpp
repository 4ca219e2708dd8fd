//===- Stop.cpp - Ending long work early ----------------------------------===//

#include "Runtime/Stop.h"

using namespace kernelc;

static constinit const std::atomic<bool> kNever = false;
static constinit thread_local const std::atomic<bool> *current = &kNever;

StopScope::StopScope(const std::atomic<bool> *flag) : outer(current) {
  if (flag)
    current = flag;
}

StopScope::~StopScope() { current = outer; }

StopScope StopScope::suspend() { return StopScope(&kNever); }

const std::atomic<bool> &StopScope::getFlag() { return *current; }

Status StopScope::check() {
  if (*current)
    return Error{"stopped on request"};
  return {};
}
