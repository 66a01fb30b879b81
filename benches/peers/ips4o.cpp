// The parallel samplesort ips4o. It is not stable, so the digest is of the keys alone.
#include <ips4o.hpp>

#include "host.h"

struct Pair {
    u32 key, value;
    Pair(u32 key = 0, u32 value = 0) : key(key), value(value) {}
    operator u32() const { return key; }
};

template <class Key, class Item> Reply sort(u64 len) {
    u64 distribution = argument(), cutoff = argument();
    Array<Item> items(len);
    auto sample = [&] {
        items.fill([=](u64 i) { return Item(key<Key>(distribution, 0, i, len)); });
        return wall_time([&] { ips4o::parallel::sort(items.data, items.data + len, std::less<Key>()); });
    };
    double time = median(sample, cutoff);
    return {time, Array<Key>(len, [&](u64 i) { return Key(items.data[i]); }).digest()};
}

int main() {
    return serve({
        {"sort_u32", sort<u32, u32>},
        {"sort_u64", sort<u64, u64>},
        {"sort_pairs_u32", sort<u32, Pair>},
    });
}
