//! Table-driven CRC-32, one message per work-item, with the table computed at compile time.
//! The polynomial, check value and residue are those of CRC-32/ISO-HDLC.

use crate::support::devices;
use kernite::prelude::*;

const POLYNOMIAL: u32 = 0x04C1_1DB7_u32.reverse_bits();

const TABLE: [u32; 256] = {
    let mut table = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        let (mut crc, mut bit) = (byte as u32, 0);
        while bit < 8 {
            crc = (crc >> 1) ^ (POLYNOMIAL * (crc & 1));
            bit += 1;
        }
        table[byte] = crc;
        byte += 1;
    }
    table
};

#[derive(KernelArgs)]
struct Crc32<'a> {
    bytes: &'a [u8],
    /// Message `i` is `bytes[starts[i]..starts[i + 1]]`.
    starts: &'a [usize],
    checksums: Vec<u32>,
}

#[kernel]
impl Kernel for Crc32<'_> {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        let mut crc = u32::MAX;
        for at in self.starts[i]..self.starts[i + 1] {
            crc = TABLE[(crc as u8 ^ self.bytes[at]) as usize] ^ (crc >> 8);
        }
        self.checksums[i] = !crc;
    }
}

fn checksums(device: &Device, messages: &[Vec<u8>]) -> kernite::Result<Vec<u32>> {
    let mut starts = vec![0];
    for message in messages {
        starts.push(starts[starts.len() - 1] + message.len());
    }
    let mut kernel =
        Crc32 { bytes: &messages.concat(), starts: &starts, checksums: vec![0; messages.len()] };
    Executor::on(device.clone()).execute(&mut kernel, messages.len())?;
    Ok(kernel.checksums)
}

#[test]
fn check_value() -> kernite::Result<()> {
    for device in devices() {
        assert_eq!(checksums(&device, &[b"123456789".to_vec()])?, [0xCBF4_3926], "on {device}");
        assert_eq!(checksums(&device, &[Vec::new()])?, [0], "on {device}");
    }
    Ok(())
}

/// Any message followed by its own checksum leaves the same residue.
#[test]
fn every_codeword_leaves_the_residue() -> kernite::Result<()> {
    for device in devices() {
        let mut messages: Vec<Vec<u8>> =
            (0..503).map(|len| (0..len).map(|i| (i * i + 7 * len) as u8).collect()).collect();
        for (i, checksum) in checksums(&device, &messages)?.into_iter().enumerate() {
            messages[i].extend(checksum.to_le_bytes());
        }
        assert_eq!(checksums(&device, &messages)?, [!0xDEBB_20E3; 503], "on {device}");
    }
    Ok(())
}
