void stir(ulong *v, int rounds) {
    for (int i = 0; i < rounds; i++) {
        v[0] += v[1]; v[1] = rotate(v[1], 13UL) ^ v[0]; v[0] = rotate(v[0], 32UL);
        v[2] += v[3]; v[3] = rotate(v[3], 16UL) ^ v[2];
        v[0] += v[3]; v[3] = rotate(v[3], 21UL) ^ v[0];
        v[2] += v[1]; v[1] = rotate(v[1], 17UL) ^ v[2]; v[2] = rotate(v[2], 32UL);
    }
}

void absorb(ulong *v, ulong word) {
    v[3] ^= word;
    stir(v, 2);
    v[0] ^= word;
}

kernel void sip_hash(global ulong *restrict hashes, global const ulong *restrict records,
                     constant ulong *key, int len, int words) {
    int i = get_global_id(0);
    if (i >= len) return;
    ulong v[4] = {key[0] ^ 0x736f6d6570736575UL, key[1] ^ 0x646f72616e646f6dUL,
                  key[0] ^ 0x6c7967656e657261UL, key[1] ^ 0x7465646279746573UL};
    for (int k = 0; k < words; k++) absorb(v, records[i * words + k]);
    absorb(v, (ulong)(8 * words) << 56);
    v[2] ^= 0xff;
    stir(v, 4);
    hashes[i] = v[0] ^ v[1] ^ v[2] ^ v[3];
}
