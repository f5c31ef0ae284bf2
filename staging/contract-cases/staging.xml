<staging>
  <global name="HAS_CONTRACT" scope="instance" value="false"/>

  <function name="fnContracts" type="root" file="contracts.sql"/>
  <function name="fnHasContract" type="decision" file="has_contract.sql"/>

  <lu name="Customer" sourceAvailable="false" decision="fnIIDFCheckExtractFromSourceInd">
    <table name="customer" source="public.customer" key="id">
      <table name="agreement" source="public.agreement" key="id" stored="true">
        <link column="customer_id" parent="id"/>
      </table>
      <table name="ticket" source="public.ticket" key="id" stored="true">
        <link column="customer_id" parent="id"/>
      </table>
    </table>
    <localTable name="contract" key="id">
      <column name="id" type="integer"/>
      <population function="fnContracts"/>
    </localTable>
    <localTable name="support_case" key="id" decision="fnHasContract">
      <column name="id" type="integer"/>
      <column name="subject" type="text"/>
      <population name="tickets">SELECT id, subject FROM ticket</population>
    </localTable>
  </lu>
</staging>
