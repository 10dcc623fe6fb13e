//! Default idle limits. HAProxy has none of its own, so its users type their `timeout client`.

use super::Hop;

pub static HOPS: &[Hop] = &[
    Hop {
        id: "aws-nlb",
        label: "AWS Network Load Balancer",
        idle_cutoff: 350.0,
        heeds_tcp_keepalive: true,
        source: "AWS documentation, Network Load Balancers",
    },
    Hop {
        id: "aws-nat-gateway",
        label: "AWS NAT Gateway",
        idle_cutoff: 350.0,
        heeds_tcp_keepalive: true,
        source: "AWS documentation, Troubleshoot NAT gateways",
    },
    Hop {
        id: "aws-nitro-v6",
        label: "EC2 security group, on Nitro v6",
        idle_cutoff: 350.0,
        heeds_tcp_keepalive: true,
        source: "AWS documentation, Security group connection tracking",
    },
    Hop {
        id: "azure-load-balancer",
        label: "Azure Load Balancer",
        idle_cutoff: 240.0,
        heeds_tcp_keepalive: true,
        source: "Azure documentation, Load Balancer TCP reset and idle timeout",
    },
    Hop {
        id: "azure-nat-gateway",
        label: "Azure NAT Gateway",
        idle_cutoff: 240.0,
        heeds_tcp_keepalive: true,
        source: "Azure documentation, NAT gateway resource",
    },
    Hop {
        id: "gcp-firewall",
        label: "Google Cloud VPC firewall",
        idle_cutoff: 600.0,
        heeds_tcp_keepalive: true,
        source: "Google Cloud documentation, VPC firewall rules",
    },
    Hop {
        id: "gcp-cloud-nat",
        label: "Google Cloud NAT",
        idle_cutoff: 1200.0,
        heeds_tcp_keepalive: true,
        source: "Compute Engine API, RouterNat. On a VM, the firewall's 10 minutes come first",
    },
    Hop {
        id: "cloud-run-vpc",
        label: "Cloud Run, to a VPC",
        idle_cutoff: 600.0,
        heeds_tcp_keepalive: true,
        source: "Cloud Run container contract",
    },
    Hop {
        id: "cloud-run-internet",
        label: "Cloud Run, to the internet",
        idle_cutoff: 1200.0,
        heeds_tcp_keepalive: true,
        source: "Cloud Run container contract",
    },
    Hop {
        id: "envoy",
        label: "Envoy TCP proxy",
        idle_cutoff: 3600.0,
        heeds_tcp_keepalive: false,
        source: "Envoy API, tcp_proxy idle_timeout",
    },
    Hop {
        id: "istio",
        label: "Istio sidecar",
        idle_cutoff: 3600.0,
        heeds_tcp_keepalive: false,
        source: "Istio API, DestinationRule idleTimeout",
    },
    Hop {
        id: "proxysql",
        label: "ProxySQL",
        idle_cutoff: 28_800.0,
        heeds_tcp_keepalive: false,
        source: "ProxySQL 2.7 source, mysql-wait_timeout",
    },
    Hop {
        id: "mysql-wait-timeout",
        label: "MySQL's own wait_timeout",
        idle_cutoff: 28_800.0,
        heeds_tcp_keepalive: false,
        source: "MySQL and MariaDB manuals, wait_timeout",
    },
];
