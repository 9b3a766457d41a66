constant char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

kernel void base64(global uchar *restrict text, global const uchar *restrict bytes, int triples) {
    int i = get_global_id(0);
    if (i >= triples) return;
    uint bits = bytes[3 * i] << 16 | bytes[3 * i + 1] << 8 | bytes[3 * i + 2];
    for (int k = 0; k < 4; k++) text[4 * i + k] = DIGITS[bits >> (18 - 6 * k) & 63];
}
