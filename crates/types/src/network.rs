//! inet and cidr. Both are held as bytes: the IP version, the address, and the length of the prefix.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use cohort_wire::{Result, error};

use crate::binary::Input;
use crate::text::literal::invalid_syntax;
use crate::{Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Network {
    /// The length of the address in bits: 32 or 128.
    pub(crate) width: u8,
    pub(crate) address: u128,
    pub(crate) prefix: u8,
}

impl Network {
    fn new(address: &[u8], prefix: u8) -> Self {
        let bits = address.iter().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
        Self { width: if address.len() == 4 { 32 } else { 128 }, address: bits, prefix }
    }

    pub(crate) fn of(value: &Value) -> Self {
        match value.as_bytes() {
            [_, address @ .., prefix] => Self::new(address, *prefix),
            _ => Self::new(&[0; 4], 0),
        }
    }

    pub(crate) fn version(self) -> u8 {
        if self.width == 32 { 4 } else { 6 }
    }

    fn octets(self) -> impl Iterator<Item = u8> {
        self.address.to_be_bytes().into_iter().skip(usize::from(16 - self.width / 8))
    }

    /// The bits of the address that follow the prefix.
    pub(crate) fn host_mask(self) -> u128 {
        u128::MAX.checked_shr(128 - u32::from(self.width.saturating_sub(self.prefix))).unwrap_or(0)
    }

    pub(crate) fn without_host(self) -> Self {
        Self { address: self.address & !self.host_mask(), ..self }
    }

    pub(crate) fn host(self) -> IpAddr {
        if self.width == 32 {
            Ipv4Addr::from(self.address as u32).into()
        } else {
            Ipv6Addr::from(self.address).into()
        }
    }

    /// The text form. An inet leaves out a prefix that covers the whole address.
    pub(crate) fn show(self, ty: Type) -> String {
        if ty == Type::INET && self.prefix == self.width {
            self.host().to_string()
        } else {
            format!("{}/{}", self.host(), self.prefix)
        }
    }

    /// Bytes that sort by version, by network, by the length of the prefix, and then by host.
    pub(crate) fn sort_key(self) -> Vec<u8> {
        let network = self.without_host().octets().chain([self.prefix]);
        [self.version()].into_iter().chain(network).chain(self.octets()).collect()
    }

    pub(crate) fn parse(ty: Type, text: &str) -> Result<Self> {
        let (host, prefix) = text.split_once('/').map_or((text, None), |(host, prefix)| (host, Some(prefix)));
        // With a prefix, an IPv4 address may leave out octets at its end, as in `10.1/16`.
        let left_out = if prefix.is_some() && !host.contains(':') {
            3_usize.saturating_sub(host.matches('.').count())
        } else {
            0
        };
        let mut network = match [host, &".0".repeat(left_out)].concat().parse() {
            Ok(IpAddr::V4(address)) => Self::new(&address.octets(), 32),
            Ok(IpAddr::V6(address)) => Self::new(&address.octets(), 128),
            Err(_) => return Err(invalid_syntax(ty, text)),
        };
        if let Some(digits) = prefix {
            let length = digits.parse().ok().filter(|&length| length <= network.width);
            network.prefix = length.ok_or_else(|| invalid_syntax(ty, text))?;
        }
        if ty == Type::CIDR && network != network.without_host() {
            return Err(error!(INVALID_TEXT_REPRESENTATION, "invalid cidr value: \"{text}\"")
                .with_detail("Value has bits set to right of mask."));
        }
        Ok(network)
    }

    /// The address family (2 or 3), the prefix, whether it is a cidr, the address's length, the address.
    pub(crate) fn write_binary(self, out: &mut Vec<u8>, ty: Type) {
        out.extend([self.version() / 2, self.prefix, (ty == Type::CIDR).into(), self.width / 8]);
        out.extend(self.octets());
    }

    pub(crate) fn read_binary(ty: Type, input: &mut Input) -> Result<Self> {
        let [family, prefix, _, length] = input.chunk()?;
        let network = Self::new(input.take(length.into())?, prefix);
        let has_host = ty == Type::CIDR && network != network.without_host();
        if !matches!((family, length), (2, 4) | (3, 16)) || prefix > network.width || has_host {
            return Err(error!(INVALID_BINARY_REPRESENTATION, "invalid external \"{ty}\" value"));
        }
        Ok(network)
    }
}

impl From<Network> for Value {
    fn from(network: Network) -> Self {
        [network.version()]
            .into_iter()
            .chain(network.octets())
            .chain([network.prefix])
            .collect::<Vec<_>>()
            .into()
    }
}
