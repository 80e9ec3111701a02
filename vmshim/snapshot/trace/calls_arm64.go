package trace

// oldCallOf knows no calls: on arm64 all take a descriptor.
func oldCallOf(uint64) call { return call{} }
