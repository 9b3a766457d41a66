// Arithmetic on floats that gives IEEE 754's bits on a device whose own does not.

#define SOFT_SIGN 0x80000000u
#define SOFT_INFINITY 0x7f800000u

uint soft_size(float x) {
    return as_uint(x) & ~SOFT_SIGN;
}

// Beside a zero, an infinity or a NaN, only the sign of a subnormal matters.
float soft_lift(float x) {
    return as_float(as_uint(x) | (soft_size(x) - 1u < 0x7fffffu ? 0x800000u : 0u));
}

bool soft_is_special(float x) {
    return soft_size(x) - 1u >= SOFT_INFINITY - 1u;
}

// The size of any other float is its 24 digits times two to its exponent.
int soft_exponent(float x) {
    const int biased = soft_size(x) >> 23;
    return biased != 0 ? biased - 150 : -141 - (int)clz(soft_size(x));
}

ulong soft_digits(float x) {
    const uint size = soft_size(x);
    return size >> 23 != 0u ? (size & 0x7fffffu) | 0x800000u : size << (clz(size) - 8u);
}

// The float nearest to so many units of two to the exponent, which are below 2^63.
float soft_round(uint sign, ulong units, int exponent) {
    const int dropped = max(40 - (int)clz(units), -149 - exponent);
    if (units == 0ul || dropped > 63) {
        return as_float(sign);
    }
    uint kept = (uint)(dropped > 0 ? units >> dropped : units << -dropped);
    if (dropped > 0) {
        kept += (uint)(((units << (64 - dropped)) | (kept & 1u)) > 0x8000000000000000ul);
    }
    const uint biased = (uint)min(exponent + dropped + 149, 255);
    return as_float(sign | min((biased << 23) + kept, SOFT_INFINITY));
}

// The last bit remembers whether any that were shifted out were set.
ulong soft_shift(ulong units, int by) {
    const ulong kept = units >> clamp(by, 0, 63);
    return kept | (ulong)(kept << clamp(by, 0, 63) != units);
}

__attribute__((noinline)) float soft_fma(float a, float b, float c) {
    const uint sign = (as_uint(a) ^ as_uint(b)) & SOFT_SIGN, other = as_uint(c) & SOFT_SIGN;
    if (max(soft_size(a), soft_size(b)) >= SOFT_INFINITY) {
        return soft_lift(a) * soft_lift(b) + c;
    }
    if (soft_size(c) >= SOFT_INFINITY) {
        return c;
    }
    if (min(soft_size(a), soft_size(b)) == 0u) {
        return as_float(soft_size(c) == 0u ? sign & other : as_uint(c));
    }
    const int own = soft_exponent(a) + soft_exponent(b) - 14;
    const int theirs = soft_size(c) == 0u ? own : soft_exponent(c) - 37;
    const ulong product = soft_shift(soft_digits(a) * soft_digits(b) << 14, theirs - own);
    const ulong addend = soft_size(c) == 0u ? 0ul : soft_shift(soft_digits(c) << 37, own - theirs);
    const ulong larger = max(product, addend), smaller = min(product, addend);
    const uint of_sum = product > addend ? sign : product < addend ? other : sign & other;
    return soft_round(of_sum, sign == other ? larger + smaller : larger - smaller, max(own, theirs));
}

__attribute__((noinline)) float soft_add(float a, float b) {
    const float sum = a + b;
    return fabs(sum) >= 0x1p-100f ? sum : soft_fma(a, 1.0f, b);
}

float soft_sub(float a, float b) {
    return soft_add(a, as_float(as_uint(b) ^ SOFT_SIGN));
}

__attribute__((noinline)) float soft_mul(float a, float b) {
    const float product = a * b;
    return fabs(product) >= 0x1p-125f ? product : soft_fma(a, b, as_float(SOFT_SIGN));
}

__attribute__((noinline)) float soft_div(float a, float b) {
    const uint sign = (as_uint(a) ^ as_uint(b)) & SOFT_SIGN, above = soft_size(a), below = soft_size(b);
    if (soft_is_special(a) || soft_is_special(b)) {
        const bool is_nan = above == below || max(above, below) > SOFT_INFINITY;
        return as_float(is_nan ? 0x7fc00000u : sign | (above > below ? SOFT_INFINITY : 0u));
    }
    const ulong dividend = soft_digits(a) << 38, quotient = dividend / soft_digits(b);
    const ulong is_inexact = quotient * soft_digits(b) != dividend;
    return soft_round(sign, quotient | is_inexact, soft_exponent(a) - soft_exponent(b) - 38);
}

__attribute__((noinline)) float soft_rem(float a, float b) {
    if (soft_size(a) >= SOFT_INFINITY || soft_size(b) - 1u >= SOFT_INFINITY) {
        return as_float(0x7fc00000u);
    }
    if (soft_size(a) < soft_size(b)) {
        return a;
    }
    const uint divisor = (uint)soft_digits(b);
    uint rest = (uint)soft_digits(a) % divisor;
    for (int left = soft_exponent(a) - soft_exponent(b); left > 0; left -= 8) {
        rest = (rest << min(left, 8)) % divisor;
    }
    return soft_round(as_uint(a) & SOFT_SIGN, rest, soft_exponent(b));
}

__attribute__((noinline)) float soft_sqrt(float x) {
    if (as_uint(x) - 1u >= SOFT_INFINITY - 1u) {
        return as_uint(x) > SOFT_SIGN ? as_float(0x7fc00000u) : x;
    }
    const int scale = 28 + (soft_exponent(x) & 1);
    const ulong square = soft_digits(x) << scale;
    ulong root = 0ul;
    for (ulong bit = 1ul << 26; bit != 0ul; bit >>= 1) {
        root |= (root | bit) * (root | bit) <= square ? bit : 0ul;
    }
    const ulong is_inexact = root * root != square;
    return soft_round(0u, root << 1 | is_inexact, (soft_exponent(x) - scale) / 2 - 1);
}
