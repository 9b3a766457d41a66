kernel void median(global uchar *restrict smooth, global const uchar *restrict image, int width,
                   int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    uchar window[9];
    for (int dy = 0; dy < 3; dy++)
        for (int dx = 0; dx < 3; dx++)
            window[dy * 3 + dx] =
                image[clamp(y + dy - 1, 0, height - 1) * width + clamp(x + dx - 1, 0, width - 1)];
    for (int i = 1; i < 9; i++)
        for (int j = i; j > 0 && window[j - 1] > window[j]; j--) {
            uchar larger = window[j - 1];
            window[j - 1] = window[j];
            window[j] = larger;
        }
    smooth[y * width + x] = window[4];
}
