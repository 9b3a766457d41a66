kernel void box_blur(global float *restrict blurred, global const float *restrict image,
                     int width, int height, int radius) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    int left = max(x - radius, 0), right = min(x + radius + 1, width);
    int top = max(y - radius, 0), bottom = min(y + radius + 1, height);
    float sum = 0.0f;
    for (int row = top; row < bottom; row++)
        for (int column = left; column < right; column++) sum += image[row * width + column];
    blurred[y * width + x] = sum / (float)((right - left) * (bottom - top));
}
