{# A Jinja template, which client.py fills and signs. -#}
<Assertion xmlns="urn:oasis:names:tc:SAML:2.0:assertion"
           ID="_{{ id }}" IssueInstant="{{ now }}" Version="2.0">
  <Issuer>dq-monitor</Issuer>
  <ds:Signature xmlns:ds="http://www.w3.org/2000/09/xmldsig#" Id="placeholder"/>
  <Subject>
    <NameID Format="urn:oasis:names:tc:SAML:1.1:nameid-format:unspecified">{{ user }}</NameID>
    <SubjectConfirmation Method="urn:oasis:names:tc:SAML:2.0:cm:bearer">
      <SubjectConfirmationData NotOnOrAfter="{{ end }}" Recipient="{{ token_url }}"/>
    </SubjectConfirmation>
  </Subject>
  <Conditions NotBefore="{{ start }}" NotOnOrAfter="{{ end }}">
    <AudienceRestriction><Audience>www.successfactors.com</Audience></AudienceRestriction>
  </Conditions>
  <AuthnStatement AuthnInstant="{{ now }}" SessionIndex="{{ id }}">
    <AuthnContext>
      <AuthnContextClassRef>urn:oasis:names:tc:SAML:2.0:ac:classes:unspecified</AuthnContextClassRef>
    </AuthnContext>
  </AuthnStatement>
  <AttributeStatement>
    <Attribute Name="api_key"><AttributeValue>{{ client_id }}</AttributeValue></Attribute>
  </AttributeStatement>
</Assertion>
