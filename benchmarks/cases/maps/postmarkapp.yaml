# Written by `toolpath study`. Review it, edit it and apply it. A later study keeps its facts, not your comments.

postmark-account-level-api:
  entities:
    domain:
      also: [sending_domain]
    sender:
      also: [sender_signature, signature, from_address]
      fields:
        Domain: {is: domain.Name}
    server:
      also: [mail_server, email_server]

# studied: 02ed2beb2d01 0a73d472ba6c 11f4a63732af 1737f438f715 1a037e41da3e 24284e37e93c 2490fe988720 2875eed43e79
# studied: 311aefce26c8 345105a86cdf 5471d9833066 56e1e272b90f 75f875bfda97 7c0152f5ab39 925d435c17db 9c404013f0a2
# studied: 9c6100b99e7e a6c2a3ab2e30 bc4bc93b0f96 cdac502c3032 d1d586e81354 d5060d6d4a6f ea683db7bd30
