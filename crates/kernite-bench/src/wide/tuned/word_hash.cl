kernel void word_hash(global uint *restrict hashes, global const uchar *restrict text,
                      global const uint *restrict starts, uint words) {
    uint i = get_global_id(0);
    if (i >= words) return;
    uint hash = 0x811c9dc5u;
    for (uint k = starts[i], end = starts[i + 1]; k < end; k++) {
        uint c = text[k];
        if (c >= 'A' && c <= 'Z') c += 32;
        hash = (hash ^ c) * 0x01000193u;
    }
    hashes[i] = hash;
}
