<staging>
  <global name="SOURCE_VERSION" value="prod"/>
  <global name="SOURCE_VERSION" value="dev" environment="dev"/>

  <function name="fnIsDevSource" type="decision">SELECT global('SOURCE_VERSION') = 'dev'</function>

  <lu name="Customer" sourceAvailable="false" decision="fnIIDFCheckExtractFromSourceInd">
    <table name="customer" source="public.customer" key="id">
      <!-- Declared, because only the dev source's messages have it. -->
      <column name="loyalty_points" type="integer"/>
    </table>
    <localTable name="loyalty" decision="fnIsDevSource">
      <column name="tier" type="text"/>
      <population name="tier">
        SELECT iif(loyalty_points >= 1000, 'gold', 'basic') AS tier FROM customer
      </population>
    </localTable>
  </lu>
</staging>
