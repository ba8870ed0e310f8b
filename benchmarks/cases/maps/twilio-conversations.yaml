# Written by `toolpath study`. Review it, edit it and apply it. A later study keeps its facts, not your comments.

twilio_conversations_v1:
  entities:
    service:
      also: [chat_service, conversation_service]
    conversation:
      name: [friendly_name, unique_name]
      also: [chat, thread]
      fields:
        messaging_service_sid: {is: none}
        bindings: {is: none}
    user:
      name: [friendly_name, identity]
    address:
      name: [friendly_name, address]
    conversation_message:
      fields:
        author: {is: user.identity}
    conversation_participant:
      name: [identity]
      also: [participant, member]
      fields:
        identity: {is: user.identity}
    conversation_message_receipt:
      fields:
        channel_message_sid: {is: none}
    credential:
      also: [push_credential]
    participant_conversation:
      name: [conversation_friendly_name, conversation_unique_name]
      created: conversation_date_created
      updated: conversation_date_updated
      fields:
        participant_sid: {is: conversation_participant.sid}
        participant_user_sid: {is: user.sid}
        participant_identity: {is: user.identity}
    service_conversation:
      key: sid
      name: [friendly_name, unique_name]
      fields:
        messaging_service_sid: {is: none}
        bindings: {is: none}
        created_by: {is: service_user.identity}
    service_user:
      name: [friendly_name, identity]
    binding:
      also: [service_binding, push_binding]
      fields:
        identity: {is: service_user.identity}
    service_conversation_message:
      fields:
        conversation_sid: {is: service_conversation.sid}
        author: {is: service_user.identity}
    service_conversation_participant:
      name: [identity]
      also: [participant, member]
      fields:
        conversation_sid: {is: service_conversation.sid}
        identity: {is: service_user.identity}
    service_conversation_message_receipt:
      fields:
        conversation_sid: {is: service_conversation.sid}
        channel_message_sid: {is: none}
    configuration:
      fields:
        default_conversation_creator_role_sid: {is: service_role.sid}
        default_conversation_role_sid: {is: service_role.sid}
        default_chat_service_role_sid: {is: service_role.sid}
    notification:
      fields:
        new_message: {is: none}
    service_conversation_scoped_webhook:
      fields:
        conversation_sid: {is: service_conversation.sid}
    user_conversation:
      fields:
        participant_sid: {is: conversation_participant.sid}
        created_by: {is: user.identity}
      name: [friendly_name, unique_name]
  tools:
    POST /v1/Configuration:
      parameters:
        DefaultMessagingServiceSid: {is: none}
    POST /v1/Configuration/Addresses:
      parameters:
        AutoCreation.ConversationServiceSid: {is: service.sid}
    POST /v1/Configuration/Addresses/{Sid}:
      parameters:
        AutoCreation.ConversationServiceSid: {is: service.sid}
    POST /v1/Conversations:
      parameters:
        MessagingServiceSid: {is: none}
    POST /v1/ConversationWithParticipants:
      parameters:
        MessagingServiceSid: {is: none}
        Participant: {is: none}
    GET /v1/Conversations:
      parameters:
        StartDate: {filters: date_created, op: gte}
        EndDate: {filters: date_created, op: lte}
    GET /v1/Conversations/{ConversationSid}/Messages:
      parameters:
        Order: {sorts: {date_created: asc, "-date_created": desc}}
    POST /v1/Conversations/{ConversationSid}/Messages:
      parameters:
        Author: {is: user.identity}
    POST /v1/Conversations/{ConversationSid}/Messages/{Sid}:
      parameters:
        Author: {is: user.identity}
    POST /v1/Conversations/{ConversationSid}/Participants:
      parameters:
        Identity: {is: user.identity}
    POST /v1/Conversations/{Sid}:
      parameters:
        MessagingServiceSid: {is: none}
    POST /v1/Conversations/{ConversationSid}/Participants/{Sid}:
      parameters:
        Identity: {is: user.identity}
    GET /v1/ParticipantConversations:
      parameters:
        Identity: {is: user.identity, filters: participant_identity}
        Address: {is: none}
    GET /v1/Services/{ChatServiceSid}/Bindings:
      parameters:
        Identity: {is: service_user.identity, filters: identity, op: in}
    POST /v1/Services/{ChatServiceSid}/Configuration:
      parameters:
        DefaultConversationCreatorRoleSid: {is: service_role.sid}
        DefaultConversationRoleSid: {is: service_role.sid}
        DefaultChatServiceRoleSid: {is: service_role.sid}
    POST /v1/Services/{ChatServiceSid}/Conversations:
      parameters:
        MessagingServiceSid: {is: none}
    POST /v1/Services/{ChatServiceSid}/ConversationWithParticipants:
      parameters:
        MessagingServiceSid: {is: none}
        Participant: {is: none}
    GET /v1/Services/{ChatServiceSid}/Conversations:
      parameters:
        StartDate: {filters: date_created, op: gte}
        EndDate: {filters: date_created, op: lte}
    POST /v1/Services/{ChatServiceSid}/Conversations/{ConversationSid}/Messages:
      parameters:
        ConversationSid: {is: service_conversation.sid}
        Author: {is: service_user.identity}
    GET /v1/Services/{ChatServiceSid}/Conversations/{ConversationSid}/Messages:
      parameters:
        ConversationSid: {is: service_conversation.sid}
        Order: {sorts: {date_created: asc, "-date_created": desc}}
    GET /v1/Services/{ChatServiceSid}/Conversations/{ConversationSid}/Messages/{MessageSid}/Receipts:
      parameters:
        ConversationSid: {is: service_conversation.sid}
    POST /v1/Services/{ChatServiceSid}/Conversations/{Sid}:
      parameters:
        MessagingServiceSid: {is: none}
    GET /v1/Services/{ChatServiceSid}/ParticipantConversations:
      parameters:
        Identity: {is: service_user.identity, filters: participant_identity}
        Address: {is: none}
    GET /v1/Services/{ChatServiceSid}/Conversations/{ConversationSid}/Messages/{MessageSid}/Receipts/{Sid}:
      parameters:
        ConversationSid: {is: service_conversation.sid}
    POST /v1/Services/{ChatServiceSid}/Conversations/{ConversationSid}/Messages/{Sid}:
      parameters:
        ConversationSid: {is: service_conversation.sid}
        Author: {is: service_user.identity}
    DELETE /v1/Services/{ChatServiceSid}/Conversations/{ConversationSid}/Messages/{Sid}:
      parameters:
        ConversationSid: {is: service_conversation.sid}
    GET /v1/Services/{ChatServiceSid}/Conversations/{ConversationSid}/Messages/{Sid}:
      parameters:
        ConversationSid: {is: service_conversation.sid}
    POST /v1/Services/{ChatServiceSid}/Conversations/{ConversationSid}/Participants:
      parameters:
        ConversationSid: {is: service_conversation.sid}
        Identity: {is: service_user.identity}
    GET /v1/Services/{ChatServiceSid}/Conversations/{ConversationSid}/Participants:
      parameters:
        ConversationSid: {is: service_conversation.sid}
    POST /v1/Services/{ChatServiceSid}/Conversations/{ConversationSid}/Participants/{Sid}:
      parameters:
        ConversationSid: {is: service_conversation.sid}
        Identity: {is: service_user.identity}
    DELETE /v1/Services/{ChatServiceSid}/Conversations/{ConversationSid}/Participants/{Sid}:
      parameters:
        ConversationSid: {is: service_conversation.sid}
    GET /v1/Services/{ChatServiceSid}/Conversations/{ConversationSid}/Participants/{Sid}:
      parameters:
        ConversationSid: {is: service_conversation.sid}
    POST /v1/Services/{ChatServiceSid}/Conversations/{ConversationSid}/Webhooks:
      parameters:
        ConversationSid: {is: service_conversation.sid}
    GET /v1/Services/{ChatServiceSid}/Conversations/{ConversationSid}/Webhooks:
      parameters:
        ConversationSid: {is: service_conversation.sid}
    POST /v1/Services/{ChatServiceSid}/Conversations/{ConversationSid}/Webhooks/{Sid}:
      parameters:
        ConversationSid: {is: service_conversation.sid}
    DELETE /v1/Services/{ChatServiceSid}/Conversations/{ConversationSid}/Webhooks/{Sid}:
      parameters:
        ConversationSid: {is: service_conversation.sid}
    GET /v1/Services/{ChatServiceSid}/Conversations/{ConversationSid}/Webhooks/{Sid}:
      parameters:
        ConversationSid: {is: service_conversation.sid}
    GET /v1/Services/{ChatServiceSid}/Users/{UserSid}/Conversations/{ConversationSid}:
      parameters:
        ConversationSid: {is: service_conversation.sid}
    POST /v1/Services/{ChatServiceSid}/Users/{UserSid}/Conversations/{ConversationSid}:
      parameters:
        ConversationSid: {is: service_conversation.sid}
    DELETE /v1/Services/{ChatServiceSid}/Users/{UserSid}/Conversations/{ConversationSid}:
      parameters:
        ConversationSid: {is: service_conversation.sid}

# studied: 0119c80ee71e 04691b119f2f 04ee7406d515 07d0e0524351 08e38da7572b 0d1ab4d4d1bb 0ea8bfbe7894 140f18bbdd5b
# studied: 15eaa6c8fedb 15fa31794d18 16c0d3c0672d 187b88998b12 1c9ee0d4adbc 1d91827d2045 1f1cc2552f0c 2348d1a6497c
# studied: 273f4c99764d 28536f281740 29fb8e073159 2a0d971b6048 2c910fd2bde2 3368c1cbbce2 37f573ff1b8c 38de5e022203
# studied: 3b2cbe35a20d 3bf66a795552 3d097fea101c 3d7d9bbe3536 45fcbeb45881 47a9cb03c6fa 4a237353b3b5 4bf1b5fba1e5
# studied: 4c2dc746b016 4cd9d457e494 4df53c6c725a 557a4680e2ee 61d728642ca2 61e8669c747f 625744fa3219 6657978b9805
# studied: 6bfdacd24e8f 6cc78c0f2e5d 6eb54df2073c 757af5a23736 773e054af865 77a94b7f0b0a 77b0dc17aa6f 78d8e4e3c782
# studied: 78f69cd76ac4 7a2ff2da6c66 7e63975499f7 8673552dda50 8abf549dd043 8ba2098e459d 8bc59f04ada9 8e4a612732c4
# studied: 922ab7017c05 93d5d9914e69 95275ab88d03 95f8b78f22a1 9c78054edebe a654c618c2a2 a6d0b0f89331 a90281d1956e
# studied: b7b9338b81a2 b8473de3c0cf b92a06498cf3 b9c4e14f1095 ba4de35aece1 bcb60af3602a c20bb1cb3baf c214f414d2c7
# studied: c2700fb8f279 c310535ccca7 cc53b4dca548 ccaa4f81a4f2 d08f371cdf57 d0fe0a1750c9 d50d61bb5203 d55c42ad30ca
# studied: d5d4f82058ad d8596bb55f0c df71821d8bf4 e2e7dd7e2e00 e54d1f27dc66 e67c3c20cf27 e85eab628011 e8e8e75d9e4a
# studied: e91b1e52d549 ea102da881d4 ebda55b1288d eec9c4248394 f0fe6daf5c59 f17a8f272a72 f1f8af8729d0 f29bf47f1846
# studied: f4222750e30c f6bd517fe434 f8b0aaa15a37 fac0e83958fa fadf574c9c22 fb5503bd0d37 fe278bde532c
