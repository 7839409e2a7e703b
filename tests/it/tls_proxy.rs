//! TLS on loopback, under a certificate authority that is made for the test.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::crypto::aws_lc_rs;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

/// The address of a proxy to the plain server at `backend`, and the authority's certificate.
pub fn in_front_of(backend: &str) -> (String, String) {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority
        .distinguished_name
        .push(DnType::CommonName, "Test authority");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let certificate = CertificateParams::new(["127.0.0.1".to_owned()])
        .unwrap()
        .signed_by(&key, &authority)
        .unwrap();
    let config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into());
    let config = config
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth();
    let config = Arc::new(
        config
            .with_single_cert(
                vec![certificate.into()],
                key.serialize_der().try_into().unwrap(),
            )
            .unwrap(),
    );

    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, backend) = (
        format!("https://{}", listener.local_addr().unwrap()),
        backend.to_owned(),
    );
    std::thread::spawn(move || {
        for client in listener.incoming() {
            let (config, backend) = (Arc::clone(&config), backend.clone());
            std::thread::spawn(move || relay(client?, TcpStream::connect(backend)?, config));
        }
    });
    (url, authority.pem())
}

fn relay(client: TcpStream, mut backend: TcpStream, config: Arc<ServerConfig>) -> io::Result<()> {
    for socket in [&client, &backend] {
        socket.set_read_timeout(Some(Duration::from_millis(5)))?;
    }
    let mut client = StreamOwned::new(ServerConnection::new(config).unwrap(), client);
    loop {
        pass_on(&mut client, &mut backend)?;
        pass_on(&mut backend, &mut client)?;
    }
}

fn pass_on(from: &mut impl Read, to: &mut impl Write) -> io::Result<()> {
    let mut buffer = [0; 1 << 14];
    match from.read(&mut buffer) {
        Ok(0) => Err(ErrorKind::UnexpectedEof.into()),
        Ok(length) => to.write_all(&buffer[..length]).and_then(|()| to.flush()),
        Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => Ok(()),
        Err(error) => Err(error),
    }
}
